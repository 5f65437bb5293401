package io.rdmasock.core.setup;

import io.rdmasock.core.wire.Resume;
import java.util.concurrent.TimeUnit;

/**
 * Spaces out links that keep ending before they have carried much, as they do when the path drops large packets. Each
 * such link can hold its stream up for a stall time-out, or keep another from being made. Guarded by itself.
 */
final class StallBackoff {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(8);
    private static final long MAX_PAUSE_NANOS = TimeUnit.MINUTES.toNanos(5);

    /** Links that break within this time of each other have broken for one cause. */
    private static final long ONE_CAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long FORGET_NANOS = TimeUnit.MINUTES.toNanos(10);

    private boolean hasBroken;
    private long pauseNanos;
    private long brokeAt;

    /** The first break of a series causes no pause. Allocates nothing. */
    synchronized void linkBroke(long carriedBytes, long now) {
        // A sender can put a whole replay on a link that delivers nothing.
        if (!hasBroken || carriedBytes > Resume.MAX_REPLAY_BYTES || now - until() > FORGET_NANOS) {
            pauseNanos = 0;
        } else if (now - brokeAt < Math.max(ONE_CAUSE_NANOS, pauseNanos)) {
            return;
        } else {
            pauseNanos = Math.min(MAX_PAUSE_NANOS, Math.max(FIRST_PAUSE_NANOS, 2 * pauseNanos));
        }
        hasBroken = true;
        brokeAt = now;
    }

    /** When the next link may be offered. */
    synchronized long until() {
        return brokeAt + pauseNanos;
    }
}
