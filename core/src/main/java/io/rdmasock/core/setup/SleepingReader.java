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

    // The link's counts when the current run of wake-ups began.
    private long wakeUpsBefore;
    private long callsBefore;

    private boolean isSlowerThanTcp;

    /** @param isRelayed whether each frame has lately needed a wake-up of the shared link */
    void review(Traffic onSublink, boolean isRelayed) {
        long wakeUps = onSublink.sublinkWakeUps - wakeUpsBefore;
        boolean runGoesOn = isRelayed && CALLS_PER_WAKE_UP * wakeUps >= onSublink.calls - callsBefore;
        if (!runGoesOn) {
            wakeUpsBefore = onSublink.sublinkWakeUps;
            callsBefore = onSublink.calls;
        }
        isSlowerThanTcp = runGoesOn && wakeUps >= MIN_WAKE_UPS;
    }

    boolean isSlowerThanTcp() {
        return isSlowerThanTcp;
    }
}
