package io.rdmasock.core.setup;

import io.rdmasock.core.metrics.Traffic;

/**
 * Finds out whether a sublink's reader waits for two wake-ups on about half of its reads: the shared link's, and then its
 * own. On TCP it would wait for one. Guarded by the connection's lock.
 */
final class SleepingReader {
    /** Fewer wake-ups decide nothing. */
    private static final int MIN_WAKE_UPS = 32;

    /** A read comes with a write, so this is every second read. */
    private static final int CALLS_PER_WAKE_UP = 4;

    // The link's counts at the last review.
    private long wakeUpsBefore;
    private long callsBefore;

    // Of the current run of wake-ups.
    private long wakeUps;
    private long calls;

    /** @param isRelayed whether each frame has lately needed a wake-up of the shared link */
    void review(Traffic onSublink, boolean isRelayed) {
        long newCalls = onSublink.calls - callsBefore;
        // A wake-up that no read follows has delayed nothing. An operator's probe causes one.
        wakeUps += Math.min(onSublink.sublinkWakeUps - wakeUpsBefore, newCalls);
        calls += newCalls;
        wakeUpsBefore = onSublink.sublinkWakeUps;
        callsBefore = onSublink.calls;
        if (!isRelayed || CALLS_PER_WAKE_UP * wakeUps < calls) {
            wakeUps = 0;
            calls = 0;
        }
    }

    boolean isSlowerThanTcp() {
        return wakeUps >= MIN_WAKE_UPS;
    }
}
