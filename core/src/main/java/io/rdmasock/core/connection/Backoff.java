package io.rdmasock.core.connection;

import java.util.concurrent.TimeUnit;

/** Spaces out attempts at something that keeps failing: each pause is half as long as the trouble has lasted. */
final class Backoff {
    private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long MAX_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(8);
    /** A failure this long after the last pause starts new trouble. */
    private static final long FORGET_NANOS = TimeUnit.SECONDS.toNanos(20);

    private static final long NEVER_FAILED = -1;

    private long since = NEVER_FAILED;
    private long until;

    void failed(long now) {
        if (since == NEVER_FAILED || now - until > FORGET_NANOS) {
            since = now;
        }
        until = now + Math.min(MAX_PAUSE_NANOS, Math.max(MIN_PAUSE_NANOS, (now - since) / 2));
    }

    /** When the next attempt may be made. */
    long until() {
        return until;
    }

    long troubleNanos(long now) {
        return since == NEVER_FAILED ? 0 : now - since;
    }
}
