package io.rdmasock.core.wait;

import java.util.concurrent.TimeUnit;

/**
 * Stops a process's threads from yielding while CPU-bound threads hold the cores. Such a thread keeps the core for a
 * whole time slice, whereas a sleeping thread that is woken gets it back at once. Safe for any thread; a race only
 * changes the length of one pause.
 */
final class YieldBackoff {
    private static final int GROWTH = 4;

    /** At most one part in this many of a busy host's time is lost to finding out whether it is still busy. */
    private static final int MAX_FACTOR = 256;

    /** About one time slice. A longer absence may be a pause of the whole process, which says nothing of the cores. */
    private static final long MAX_LOSS_NANOS = TimeUnit.MILLISECONDS.toNanos(4);

    /** A loss this soon after a pause continues the series. */
    private static final long SERIES_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private volatile long pausedUntil = -SERIES_NANOS;
    private volatile int factor = 1;

    boolean allowsYield(long now) {
        return now >= pausedUntil;
    }

    /** A yield has just kept a thread off its core for this long. */
    void lost(long nanos, long now) {
        long yieldedAt = now - nanos;
        if (yieldedAt >= pausedUntil) {
            int next = yieldedAt - pausedUntil < SERIES_NANOS ? Math.min(MAX_FACTOR, GROWTH * factor) : 1;
            factor = next;
            pausedUntil = now + next * Math.min(MAX_LOSS_NANOS, nanos);
        }
    }
}
