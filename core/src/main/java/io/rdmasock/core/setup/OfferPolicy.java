package io.rdmasock.core.setup;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.metrics.Traffic;
import java.util.EnumSet;
import java.util.Set;

/**
 * Decides when one connection has done enough work on TCP to be offered a link. If the server's connections have lately
 * been long, that is soon. Otherwise it is when a link that turns out to be wasted would add only a few percent.
 * Guarded by the connection's lock.
 */
final class OfferPolicy {
    /** Eight small reads and writes. */
    private static final long BUSY = 8 * LinkCost.CALL;

    /** A first write of this size is likely to be followed by more. */
    static final long BULK_BYTES = 32 << 10;

    /** A link repays a connection that does this many times its cost in work. */
    private static final int COSTS_TO_REPAY = 2;

    /** A sublink takes no scarce memory or descriptor, so a smaller margin will do. */
    private static final long SUBLINK_REPAID = LinkCost.SUBLINK * 5 / 4;

    private static final int COSTS_UNTIL_SURE = 12;

    /** Each link that served the stream worse than TCP multiplies the work before the next one by this. */
    private static final int CAUTION = 8;

    private static final int MAX_SETBACKS = 6;

    private static final Set<Reason> SETBACKS = EnumSet.of(Reason.SLOW_READER, Reason.MAX_QUEUED, Reason.MAX_PINNED);

    private final EndpointHistory history;
    private final long linkCost;
    private final SharingPolicy sharing;
    private long work;
    private long workSinceLink;
    private long workAtOffer;
    private long setbackWork;
    private int setbacks;
    private boolean isClosed;

    OfferPolicy(EndpointHistory history, long linkCost, SharingPolicy sharing) {
        this.sharing = sharing;
        this.history = history;
        this.linkCost = linkCost;
    }

    /** For any thread. */
    boolean expectsLongConnection() {
        return history.expectsLongConnection();
    }

    /** Whether a write of this length, which is about to go to TCP, is worth a link. */
    boolean isWorthLink(long bytes) {
        return bytes >= BULK_BYTES && workSinceLink + bytes >= threshold();
    }

    /** Counts a read or a write on TCP, and returns whether an offer is due. */
    boolean carried(long bytes) {
        long done = LinkCost.ofCall(bytes);
        work += done;
        workSinceLink += done;
        if ((bytes < BULK_BYTES && work - workAtOffer < BUSY) || workSinceLink < threshold()) {
            return false;
        }
        workAtOffer = work;
        return true;
    }

    private long threshold() {
        return Math.max(setbackWork, history.expectsLongConnection() ? 0 : workBeforeOffer());
    }

    private long workBeforeOffer() {
        if (!sharing.mayUseSublink()) {
            return COSTS_UNTIL_SURE * linkCost;
        }
        return history.expectsSublinkToRepay() ? 0 : COSTS_UNTIL_SURE * LinkCost.SUBLINK;
    }

    void linkEnded(Reason why, Traffic carried) {
        work += LinkCost.of(carried);
        workAtOffer = work;
        workSinceLink = 0;
        if (SETBACKS.contains(why) && setbacks++ < MAX_SETBACKS) {
            setbackWork = Math.max(COSTS_UNTIL_SURE * linkCost, CAUTION * setbackWork);
        }
    }

    /** A second call does nothing. A connection that carried nothing says nothing of those that do. */
    void closed() {
        if (!isClosed && work > 0) {
            isClosed = true;
            history.closed(work >= COSTS_TO_REPAY * linkCost, work >= SUBLINK_REPAID);
        }
    }
}
