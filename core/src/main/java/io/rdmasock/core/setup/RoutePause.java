package io.rdmasock.core.setup;

import io.rdmasock.core.common.Backoff;
import io.rdmasock.core.common.FallbackCause;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Says when a route may open its next link. A refusal pauses it briefly, so that each new connection need not ask. Links
 * that keep breaking before they have carried much pause it for longer, as when the path drops large packets: each can
 * hold its streams up for a stall time-out. Guarded by itself, and allocates nothing.
 */
final class RoutePause {
    private static final long FIRST_BREAK_NANOS = TimeUnit.SECONDS.toNanos(8);
    private static final long MAX_BREAK_NANOS = TimeUnit.MINUTES.toNanos(5);

    /** Streams that break within this time of each other have broken for one cause. */
    private static final long ONE_CAUSE_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long FORGET_NANOS = TimeUnit.MINUTES.toNanos(10);

    private static final long WORKED_BYTES = 4 << 20;

    private final Backoff refusals = new Backoff();

    private @Nullable FallbackCause cause;
    private long until;

    private boolean hasBroken;
    private long breakNanos;
    private long brokeAt;

    /** Since the last break. */
    private long deliveredBytes;

    /** Why no link is to be opened now, if so. */
    synchronized @Nullable FallbackCause cause(long now) {
        return now < until ? cause : null;
    }

    synchronized void refused(FallbackCause why, long now) {
        refusals.failed(now);
        pause(why, refusals.until());
    }

    /** The route has a link again, or the rules have changed. */
    synchronized void linked() {
        refusals.reset();
        until = 0;
    }

    /** A stream has ended, however it did, and this many of its bytes are known to have been read. */
    synchronized void delivered(long bytes) {
        deliveredBytes += bytes;
    }

    /** The first break of a series causes no pause. */
    synchronized void broke(FallbackCause why, long now) {
        if (!hasBroken || deliveredBytes > WORKED_BYTES || now - brokeAt - breakNanos > FORGET_NANOS) {
            breakNanos = 0;
            until = 0;
        } else if (now - brokeAt < Math.max(ONE_CAUSE_NANOS, breakNanos)) {
            return;
        } else {
            breakNanos = Math.min(MAX_BREAK_NANOS, Math.max(FIRST_BREAK_NANOS, 2 * breakNanos));
        }
        hasBroken = true;
        deliveredBytes = 0;
        brokeAt = now;
        pause(why, now + breakNanos);
    }

    private void pause(FallbackCause why, long end) {
        cause = why;
        until = Math.max(until, end);
    }
}
