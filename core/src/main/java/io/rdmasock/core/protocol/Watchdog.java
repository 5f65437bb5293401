package io.rdmasock.core.protocol;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds a stream on a link that was never proved, is not used, or would be served better by TCP. */
final class Watchdog {
    private static final long PROOF_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** Writes are refused for this long at most. TCP may have room for them, and the program may depend on that. */
    private static final long REFUSAL_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** Checks that are further apart than this were held up by a pause, such as a garbage collection. */
    private static final long LONGEST_PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(400);

    private final LinkProtocol linkProtocol;
    private final LinkStream link;
    private final Outbound outbound;
    private final StreamConfig config;

    private long checkedAt;
    private long lastWritesToCut;

    /** When the stream joined, or the application last made a write for the check to cut. */
    private long proofAwaitedSince;

    /** How long the stream has been watched. The times below are on this clock, which leaves this process's pauses out. */
    private long age;

    private long lastConsumed;
    private long refusingSince;
    private long lastTraffic;
    private long quietSince;

    Watchdog(LinkProtocol linkProtocol, Outbound outbound, StreamConfig config, long now) {
        this.linkProtocol = linkProtocol;
        link = linkProtocol.link;
        this.outbound = outbound;
        this.config = config;
        proofAwaitedSince = now;
        checkedAt = now;
    }

    /** Returns why the stream should leave its link, if it should. */
    @Nullable
    Reason check(long now, int periods) {
        age += Math.min(now - checkedAt, periods * LONGEST_PERIOD_NANOS);
        checkedAt = now;
        // Cuts come only as fast as the application writes and the link has turns. A new stream would start afresh.
        CountSender counter = linkProtocol.counter();
        if (counter != null && counter.writesToCut() != lastWritesToCut) {
            lastWritesToCut = counter.writesToCut();
            proofAwaitedSince = now;
            quietSince = age;
        }
        Reason ofLink = link.review();
        boolean isRequired = linkProtocol.parameters.required();
        if (ofLink != null && !(ofLink == Reason.MAX_PINNED && isRequired)) {
            return ofLink;
        }
        if (!linkProtocol.isProven() && now - proofAwaitedSince >= PROOF_NANOS) {
            return Reason.UNPROVEN;
        }
        if (hasReaderStopped()) {
            return Reason.SLOW_READER;
        }
        return !isRequired && isIdle() ? Reason.IDLE : null;
    }

    /** A link that has died is not the reader's fault. */
    private boolean hasReaderStopped() {
        long consumed = link.consumedByPeer();
        if (consumed != lastConsumed || !outbound.isSendBlocked()) {
            lastConsumed = consumed;
            refusingSince = age;
        }
        return age - refusingSince >= REFUSAL_NANOS && !link.isInDoubt();
    }

    private boolean isIdle() {
        long traffic = link.traffic().total();
        if (traffic != lastTraffic || outbound.isSendBlocked()) {
            lastTraffic = traffic;
            quietSince = age;
        }
        return age - quietSince >= config.idleNanos();
    }
}
