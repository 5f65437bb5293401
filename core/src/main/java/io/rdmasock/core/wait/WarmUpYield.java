package io.rdmasock.core.wait;

import io.rdmasock.bindings.libc.Pause;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.NotInlined;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lets the agent's code be loaded and compiled in a JVM whose cores are crowded with threads that read and write. The
 * reactor and the JIT compiler would each get one thread's share of the CPU, and until they are done a link is slower than
 * TCP. So for a short time those threads yield before they wait. Safe for any thread.
 */
public final class WarmUpYield {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** A thread is in a crowd if this many others have had a turn since its own. */
    private static final int CROWD = 4 * Runtime.getRuntime().availableProcessors();

    private final AtomicInteger turns = new AtomicInteger();

    /** Zero outside the period. */
    private volatile long until;

    /** Needs native code. */
    public void begin() {
        until = Clock.now() + PERIOD_NANOS;
    }

    /** Takes what it last returned to this waiter. */
    public int beforeWait(int lastTurn) {
        return until == 0 ? lastTurn : takeTurn(lastTurn);
    }

    @NotInlined
    private int takeTurn(int lastTurn) {
        int turn = turns.incrementAndGet();
        if (Clock.now() >= until) {
            until = 0;
        } else if (turn - lastTurn > CROWD && lastTurn != 0 && !Pause.isOnVirtualThread()) {
            Pause.yieldCore();
        }
        return turn;
    }
}
