package io.rdmasock.core.link.pump;

import io.rdmasock.core.link.Environment;

/**
 * Estimates a queue pair's round trip from the time that a signalled frame takes to complete. A completion may be seen
 * late but never early, so the estimate falls at once and rises slowly. Guarded by the {@link Pump}.
 */
final class RoundTripMeter {
    private static final int RISE_PART = 8;
    private static final int LEAST_RISE_NANOS = 100;
    private static final int MAX_NANOS = 1_000_000_000;

    private final Environment environment;
    private boolean isTiming;
    private int timedFrames;
    private long postedAt;

    /** Also read without the monitor. */
    int nanos;

    RoundTripMeter(Environment environment) {
        this.environment = environment;
    }

    /** The last of this many frames has just been posted with a request for its completion. */
    void posted(int frames) {
        if (!isTiming) {
            postedAt = environment.now();
            timedFrames = frames;
            isTiming = true;
        }
    }

    void completed(int frames) {
        if (isTiming && frames - timedFrames >= 0) {
            int most = Math.min(MAX_NANOS, nanos + nanos / RISE_PART + LEAST_RISE_NANOS);
            nanos = (int) Math.min(most, environment.now() - postedAt);
            isTiming = false;
        }
    }
}
