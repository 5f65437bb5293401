package io.rdmasock.core.setup;

import io.rdmasock.core.loop.Reactor;
import java.util.concurrent.TimeUnit;

/**
 * Decides when a JVM loads the code for links. Loading and compiling it takes a good part of a second of CPU, which a
 * short job with little traffic never gets back. Safe for any thread; a race only loses some of the count.
 */
final class LoadTrigger {
    /** Work is counted in the bytes that TCP would carry in the same CPU time. This is a small read or write. */
    static final long CALL = 32 << 10;

    /** This much work within one period keeps a quarter of a core busy. */
    private static final long BUSY_WORK = 256 * CALL;

    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(40);

    private long periodStart;
    private long work;

    /** Counts a read or a write on TCP, and returns whether it is time to load. */
    boolean count(long bytes, long now) {
        if (now - periodStart >= PERIOD_NANOS) {
            periodStart = now;
            work = 0;
        }
        work += Math.max(CALL, bytes);
        return work >= BUSY_WORK || now >= Reactor.SERVICE_AGE_NANOS;
    }
}
