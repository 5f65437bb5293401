package io.rdmasock.core.protocol;

import io.rdmasock.core.common.Reason;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Finds a link that has stalled, was never proved, is not used, or serves its stream worse than TCP would. A link has
 * no keep-alive of its own.
 */
final class Watchdog {
    private static final long PROOF_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** A probe makes the peer copy all that is unread, so a full link gives a slow reader this long to acknowledge. */
    private static final long FULL_LINK_PROBE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    /** Writes are refused for this long at most. TCP may have room for them, and the program may depend on that. */
    private static final long REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Long enough for the peer to answer ASK, and to try once more. */
    private static final long NO_BUFFER_NANOS = TimeUnit.MILLISECONDS.toNanos(700);

    /** Less than the time between two checks. */
    private static final long CONFIRM_STALL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** Checks that are further apart than this were held up by a pause, such as a garbage collection. */
    private static final long LONGEST_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(400);

    private final LinkProtocol linkProtocol;
    private final Outbound outbound;
    private final StreamConfig config;
    private long checkedAt;

    private long lastWritesToCut;

    /** When the link was opened, or the application last made a write for the check to cut. */
    private long proofAwaitedSince;

    /** How long the link has been watched. The times below are on this clock, which leaves this process's pauses out. */
    private long age;

    private int lastCredited;
    private long creditedAt;
    private long probedAt = StreamProtocol.NEVER;
    private long lastConsumed;
    private long consumedAt;
    private long refusingSince;
    private long lastBulkInFrames;
    private long withoutBufferSince;
    private long lastTraffic;
    private long quietSince;

    Watchdog(LinkProtocol linkProtocol, Outbound outbound, StreamConfig config, long now) {
        this.linkProtocol = linkProtocol;
        this.outbound = outbound;
        this.config = config;
        proofAwaitedSince = now;
        checkedAt = now;
    }

    /** Returns why the link should be given up, if it should. */
    @Nullable
    Reason check(long now, int periods) {
        age += Math.min(now - checkedAt, periods * LONGEST_PERIOD_NANOS);
        checkedAt = now;
        if (linkProtocol.frames.consumedByPeer() != lastConsumed) {
            lastConsumed = linkProtocol.frames.consumedByPeer();
            consumedAt = age;
            refusingSince = age;
        }
        // Cuts come only as fast as the application writes and the link has turns. A new link would start afresh.
        if (linkProtocol.check.sender.writesToCut() != lastWritesToCut) {
            lastWritesToCut = linkProtocol.check.sender.writesToCut();
            proofAwaitedSince = now;
            quietSince = age;
        }

        if (hasStalled()) {
            return Reason.STALLED;
        }
        if (!linkProtocol.isProven() && now - proofAwaitedSince >= PROOF_NANOS) {
            return Reason.UNPROVEN;
        }
        if (hasReaderStopped()) {
            return Reason.SLOW_READER;
        }
        if (linkProtocol.parameters.required()) {
            return null;
        }
        if (lacksBuffer()) {
            return Reason.MAX_PINNED;
        }
        return isIdle() ? Reason.IDLE : null;
    }

    private boolean hasStalled() {
        if (linkProtocol.frames.credited() != lastCredited) {
            lastCredited = linkProtocol.frames.credited();
            creditedAt = age;
            probedAt = StreamProtocol.NEVER;
        } else if (probedAt != StreamProtocol.NEVER) {
            // A shared link finds its own stalls. A sublink's peer may only be waiting for its turn.
            return age - probedAt >= stallNanos() && linkProtocol.link.sharedLink() == null;
        } else if (linkProtocol.dependsOnPeer() && !mayWaitForReader()) {
            probedAt = age;
            linkProtocol.probe();
        }
        return false;
    }

    /** A peer that has moved back without saying why has found the rail dead, and waits to offer another. */
    private long stallNanos() {
        return linkProtocol.peerLeftSilently() && linkProtocol.link.hasOtherRails()
                ? Math.min(config.stallNanos(), CONFIRM_STALL_NANOS)
                : config.stallNanos();
    }

    /** A reader returns no credits while it takes what the last probe had copied, so its count shows life as well. */
    private boolean mayWaitForReader() {
        return outbound.route() == Outbound.Route.LINK
                && outbound.isSendBlocked()
                && age - Math.max(creditedAt, consumedAt) < FULL_LINK_PROBE_NANOS;
    }

    /** The peer's agent has to have answered meanwhile, or this is a stall. */
    private boolean hasReaderStopped() {
        if (!outbound.isOutOfRoom()) {
            refusingSince = age;
        }
        return age - refusingSince >= REFUSAL_NANOS && creditedAt > refusingSince;
    }

    private boolean lacksBuffer() {
        LinkSender sender = linkProtocol.sender;
        boolean sentBulk = sender.bulkInFrames() != lastBulkInFrames;
        if (!sentBulk || sender.lease.isUsable()) {
            withoutBufferSince = age;
        }
        lastBulkInFrames = sender.bulkInFrames();
        return age - withoutBufferSince >= NO_BUFFER_NANOS;
    }

    private boolean isIdle() {
        if (linkProtocol.traffic.total() != lastTraffic || linkProtocol.dependsOnPeer()) {
            lastTraffic = linkProtocol.traffic.total();
            quietSince = age;
        }
        return age - quietSince >= config.idleNanos();
    }
}
