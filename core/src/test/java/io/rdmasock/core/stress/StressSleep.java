package io.rdmasock.core.stress;

import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;

/** Times the sleeps of a test in which a lost wake-up shows as a time-out. */
public final class StressSleep {
    /** A power of two, since a futex's time-out is rounded down to one. */
    private static final long TIMEOUT_MILLIS = 1 << 14;

    /** One lost wake-up fails the test, so later samples need not wait for theirs. */
    private static volatile boolean hasFailed;

    private StressSleep() {}

    /** Gives the sleep its time-out in milliseconds, and returns whether it ended before that. */
    public static boolean endsEarly(LongConsumer sleep) {
        long start = System.nanoTime();
        sleep.accept(hasFailed ? 0 : TIMEOUT_MILLIS);
        boolean isEarly = System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(TIMEOUT_MILLIS);
        if (!isEarly) {
            hasFailed = true;
        }
        return isEarly;
    }
}
