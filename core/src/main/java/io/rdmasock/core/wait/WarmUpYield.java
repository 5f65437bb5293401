package io.rdmasock.core.wait;

import io.rdmasock.core.common.Clock;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/**
 * Lets the agent's code be loaded and compiled in a JVM whose cores are crowded with threads that read and write. The
 * reactor and the JIT compiler would each get one thread's share of the CPU, and take many seconds. So for a short time
 * those threads yield at each blocking write and before each wait. Safe for any thread.
 */
public final class WarmUpYield {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(3);

    private static final int CROWD = 4 * Runtime.getRuntime().availableProcessors();

    private final Set<?> connections;

    /** Zero outside the period. */
    private volatile long until;

    public WarmUpYield(Set<?> connections) {
        this.connections = connections;
    }

    public void begin() {
        until = Clock.now() + PERIOD_NANOS;
    }

    @SuppressWarnings("ThreadPriorityCheck")
    public void beforeBlockingCall() {
        long end = until;
        if (end == 0) {
            return;
        }
        if (Clock.now() >= end) {
            until = 0;
        } else if (connections.size() >= CROWD) {
            Thread.yield();
        }
    }
}
