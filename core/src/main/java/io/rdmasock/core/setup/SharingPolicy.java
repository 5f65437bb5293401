package io.rdmasock.core.setup;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.metrics.Traffic;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether one connection gets a link of its own or joins a shared link, and when it changes from one to the
 * other. Guarded by itself, which is taken after the connection's lock.
 */
final class SharingPolicy {
    /** What the setting {@code shared-links} asks for. */
    enum Mode {
        AUTO,
        ALWAYS,
        NEVER
    }

    /**
     * This many recent connections to a server get links of their own before a shared link is opened. Their threads are
     * woken directly, but a queue pair is far scarcer than a segment.
     */
    private static final int OWN_SHM_LINKS = 64;

    private static final int OWN_RDMA_LINKS = 4;

    // A connection is hot if it makes this many reads and writes, or carries this many bytes, in one period.
    private static final long HOT_CALLS = 5_000;
    private static final long HOT_BYTES = 512 << 10;

    /** TCP's window serves a stream of this many bytes a period better than a sublink's. */
    private static final long BULK_BYTES = 16 * HOT_BYTES;

    /** A connection has cooled after this many periods with less than an eighth of a hot one's traffic. */
    private static final int COOL_REVIEWS = 8;

    private static final int COOL_PART = 8;

    private static final long REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final Mode mode;
    private final EndpointHistory history;

    // These two are also used without the monitor.
    private volatile boolean hasLargeWrites;
    private volatile boolean avoidsSublinks;

    private boolean isHot;
    private long ownRefusedUntil;

    // About the link that is being opened or is in use.
    private boolean askedToShare;
    private boolean isCountedAsOwn;
    private boolean isOwnForTraffic;
    private long callsAtReview;
    private long bytesAtReview;
    private int coolReviews;

    SharingPolicy(Mode mode, EndpointHistory history) {
        this.mode = mode;
        this.history = history;
    }

    /** Either end has found that a sublink serves the connection worse than TCP. */
    void avoidSublinks() {
        avoidsSublinks = true;
    }

    /** This process can open no further shared link. */
    void sharedLinksAreUsedUp() {
        if (!history.hasSharedLink) {
            history.sharingWasDeclined();
        }
    }

    /** Whether an offer that is made now could be for a sublink. */
    boolean mayUseSublink() {
        return mayShare() && (mode == Mode.ALWAYS || !hasLargeWrites);
    }

    private boolean mayShare() {
        return mode != Mode.NEVER && !avoidsSublinks && history.mayShare();
    }

    /** A read or a write of many bytes has used TCP. */
    synchronized void noteLargeCall() {
        hasLargeWrites = true;
    }

    /** Returns whether the offer that is made now is for a sublink. {@link #linkEnded} has to follow. */
    synchronized boolean choosesSublink(@Nullable LinkKind kind, boolean hasRoomForOwn, long now) {
        end(false, now);
        isOwnForTraffic = hasLargeWrites || isHot;
        boolean hasFewOwn = history.recentOwnLinks(now) < (kind == LinkKind.RDMA ? OWN_RDMA_LINKS : OWN_SHM_LINKS);
        boolean isAmongFirst = hasFewOwn
                && hasRoomForOwn
                && now >= ownRefusedUntil
                && !history.hasSharedLink
                && history.expectsLongConnection();
        askedToShare = mayShare() && (mode == Mode.ALWAYS || !(isOwnForTraffic || isAmongFirst));
        if (!askedToShare) {
            history.ownLinkStarted();
            isCountedAsOwn = true;
        }
        return askedToShare;
    }

    /** The offer has failed. Returns whether a sublink is worth asking for at once. */
    synchronized boolean refused(Reason reason, long now) {
        boolean lacksRoom = !askedToShare && (reason == Reason.MAX_LINKS || reason == Reason.MAX_PINNED);
        boolean triesSublink = lacksRoom && !hasLargeWrites && mayShare();
        if (lacksRoom) {
            ownRefusedUntil = now + REFUSAL_NANOS;
            isHot = false;
        }
        end(false, now);
        return triesSublink;
    }

    /** A second call does nothing. */
    synchronized void linkEnded(long now) {
        end(!isOwnForTraffic, now);
    }

    private void end(boolean countsAsRecent, long now) {
        if (isCountedAsOwn) {
            isCountedAsOwn = false;
            history.ownLinkEnded(countsAsRecent, now);
        }
        callsAtReview = 0;
        bytesAtReview = 0;
        coolReviews = 0;
    }

    /** Returns why the connection should leave its link, if it should. A period is a quarter of a second. */
    synchronized @Nullable Reason review(
            Traffic carried, int periods, boolean isSublink, boolean hasRoomForOwn, long now) {
        long calls = (carried.calls - callsAtReview) / periods;
        long bytes = (carried.total() - bytesAtReview) / periods;
        callsAtReview = carried.calls;
        bytesAtReview = carried.total();
        if (mode != Mode.AUTO) {
            return null;
        }
        if (isSublink) {
            isHot = (calls >= HOT_CALLS || bytes >= HOT_BYTES) && hasRoomForOwn && now >= ownRefusedUntil;
            hasLargeWrites = !isHot && bytes >= BULK_BYTES;
            return isHot || hasLargeWrites ? Reason.TO_OWN_LINK : null;
        }
        coolReviews = calls < HOT_CALLS / COOL_PART && bytes < HOT_BYTES / COOL_PART ? coolReviews + 1 : 0;
        if (coolReviews < COOL_REVIEWS) {
            return null;
        }
        isHot = false;
        hasLargeWrites = false;
        return isOwnForTraffic && history.hasSharedLink && mayShare() ? Reason.TO_SHARED_LINK : null;
    }
}
