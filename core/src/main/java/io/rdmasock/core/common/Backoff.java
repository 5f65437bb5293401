package io.rdmasock.core.common;

import java.util.concurrent.TimeUnit;

/** Spaces out attempts at something that keeps failing. Each pause is half as long as the failures have lasted. */
public final class Backoff {
    private static final long MIN_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long MAX_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(8);
    /** A failure this long after the last pause starts a new series. */
    private static final long FORGET_NANOS = TimeUnit.SECONDS.toNanos(20);

    private static final long NEVER_FAILED = -1;

    private long since = NEVER_FAILED;
    private long until;

    public void failed(long now) {
        if (since == NEVER_FAILED || now - until > FORGET_NANOS) {
            since = now;
        }
        until = now + Math.min(MAX_PAUSE_NANOS, Math.max(MIN_PAUSE_NANOS, (now - since) / 2));
    }

    /** Forgets the failures so far. */
    public void reset() {
        since = NEVER_FAILED;
        until = 0;
    }

    /** When the next attempt may be made. */
    public long until() {
        return until;
    }

    /** Like {@link #until}, for an attempt that has to come within this time from now. */
    public long untilAtMost(long pauseNanos) {
        return Math.min(until, Clock.now() + pauseNanos);
    }

    public long failingForNanos(long now) {
        return since == NEVER_FAILED ? 0 : now - since;
    }
}
