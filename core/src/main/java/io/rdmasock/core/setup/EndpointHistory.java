package io.rdmasock.core.setup;

import io.rdmasock.core.common.Clock;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Remembers whether the latest connections to one server did enough work to repay a link, and what links they have. Safe
 * for any thread; a race only loses one connection's entry.
 */
final class EndpointHistory {
    /** A server that does not share links is asked again after this long, since it may have room by then. */
    private static final long DECLINE_NANOS = TimeUnit.MINUTES.toNanos(1);

    /** One of the links that have ended stops counting in this time. */
    private static final long EXPIRY_NANOS = TimeUnit.SECONDS.toNanos(1);

    private static final long MAX_EXPIRY_NANOS = 100 * EXPIRY_NANOS;

    private static final int LATEST = 0xFF;

    /** Of the latest eight, this many may have been too short. A long one gains far more than a short one loses. */
    private static final int MAX_SHORT = 2;

    final StallBackoff stalls = new StallBackoff();

    /** The connections that have a link of their own, or have asked for one. */
    private final AtomicInteger ownLinks = new AtomicInteger();

    /** When the links that have ended no longer count. */
    private volatile long endedLinksExpireAt;

    /** Written by the reactor. */
    volatile boolean hasSharedLink;

    private volatile long mayShareAt;

    // A bit for each connection, set if it was too short. The newest is the lowest.
    private volatile int tooShortForLink;
    private volatile int tooShortForSublink;

    void closed(boolean repaidLink, boolean repaidSublink) {
        int forLink = withNewest(tooShortForLink, repaidLink);
        int forSublink = withNewest(tooShortForSublink, repaidSublink);
        if (forLink != tooShortForLink || forSublink != tooShortForSublink) {
            tooShortForLink = forLink;
            tooShortForSublink = forSublink;
        }
    }

    private static int withNewest(int bits, boolean repaid) {
        return (bits << 1 | (repaid ? 0 : 1)) & LATEST;
    }

    void ownLinkStarted() {
        ownLinks.incrementAndGet();
    }

    void ownLinkEnded(boolean countsAsRecent, long now) {
        ownLinks.decrementAndGet();
        if (countsAsRecent) {
            endedLinksExpireAt = Math.min(Math.max(endedLinksExpireAt, now) + EXPIRY_NANOS, now + MAX_EXPIRY_NANOS);
        }
    }

    /** Counts the links that have lately ended too, since opening them one after the other is as dear. */
    long recentOwnLinks(long now) {
        return ownLinks.get() + Math.max(0, endedLinksExpireAt - now) / EXPIRY_NANOS;
    }

    void sharingWasDeclined() {
        mayShareAt = Clock.now() + DECLINE_NANOS;
    }

    boolean mayShare() {
        long at = mayShareAt;
        return at == 0 || Clock.now() >= at;
    }

    boolean expectsSublinkToRepay() {
        return Integer.bitCount(tooShortForSublink) <= MAX_SHORT;
    }

    /** Also true while nothing is known, as for a pool whose connections never close. */
    boolean expectsLongConnection() {
        return Integer.bitCount(tooShortForLink) <= MAX_SHORT;
    }
}
