package io.rdmasock.core.wait;

import io.rdmasock.bindings.libc.Pause;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.NotInlined;
import java.util.concurrent.TimeUnit;

/**
 * Lets the agent's code be loaded and compiled in a JVM whose cores are crowded with threads that read and write. The
 * reactor and the JIT compiler would each get one thread's share of the CPU, and until they are done a link is slower than
 * TCP. So for a short time those threads yield before they wait. Safe for any thread.
 */
public final class WarmUpYield {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** The cores are crowded if more threads than this wait in one census. */
    static final int CROWD = 4 * Runtime.getRuntime().availableProcessors();

    private static final long CENSUS_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    // A race among these only miscounts a thread.
    private final long[] censusOfThread = new long[4 * CROWD];
    private long census;
    private int threads;
    private long crowdedUntil;

    /** Zero outside the period. */
    private volatile long until;

    /** Needs native code. */
    public void begin() {
        until = Clock.now() + PERIOD_NANOS;
    }

    public void beforeWait() {
        if (until != 0) {
            takeTurn();
        }
    }

    @NotInlined
    private void takeTurn() {
        long now = Clock.now();
        if (now >= until) {
            until = 0;
        } else if (!Pause.isOnVirtualThread()
                && isCrowded(Thread.currentThread().getId(), now)) {
            Pause.yieldCore();
        }
    }

    /** Counts a thread that is about to wait. */
    boolean isCrowded(long thread, long now) {
        long current = 1 + now / CENSUS_NANOS;
        if (current > census) {
            census = current;
            threads = 0;
        }
        int slot = (int) (thread % censusOfThread.length);
        if (censusOfThread[slot] < current) {
            censusOfThread[slot] = current;
            crowdedUntil = ++threads > CROWD ? now + 2 * CENSUS_NANOS : crowdedUntil;
        }
        return now < crowdedUntil;
    }
}
