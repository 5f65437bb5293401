package io.rdmasock.core.protocol;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import org.jspecify.annotations.Nullable;

/**
 * Finds out whether a link's other end holds this very TCP stream, at the same offsets in both directions. An offer has
 * only addresses, which NAT can give to two connections, and which a proxy can keep. Until the check has passed, the
 * agent writes no byte of its own on TCP. "Identifying the stream" in docs/protocol.md has the reasoning.
 *
 * <p>It needs only frames and the TCP socket, and nothing of how a link carries payload.
 */
final class StreamCheck {
    /** Cuts identify a stream once the odds against naming them all by chance are this high. */
    static final long ENOUGH_ODDS = 1L << 32;

    /** And once the digest has this much payload. Any user of a host can see its sockets' counts, but not their bytes. */
    static final int ENOUGH_SAMPLED_BYTES = 32;

    /** The connector knows when it called connect, and the SYN left within this time of that. */
    private static final int FIRST_SYN_MILLIS = 500;

    /** The kernel repeats a SYN for about two minutes. */
    private static final int LAST_SYN_MILLIS = 130_000;

    /** The connector shows only this much of the digest, and gets the whole if that was right. */
    private static final int SHOWN_BITS = 16;

    private static final FallbackCause OTHER_SYN = new FallbackCause(Reason.OTHER_STREAM, "it got another SYN");
    private static final FallbackCause OTHER_COUNT = new FallbackCause(Reason.OTHER_STREAM, "it counts other bytes");
    private static final FallbackCause OTHER_BYTES = new FallbackCause(Reason.OTHER_STREAM, "it reads other bytes");
    private static final FallbackCause TOO_SLOW = new FallbackCause(Reason.UNPROVEN, "its answers came too late");

    private enum Step {
        /** The connector waits for READY. */
        WAITING,
        COUNTING,
        /** The connector has sent DIGEST. */
        CONFIRMING,
        PASSED,
        OVER
    }

    /** What the timestamp of the SYN has shown. */
    private enum Syn {
        NOTHING,
        /** The listener got a SYN that this host sent at that time. It may be a twin's, or a proxy's. */
        SAME_HOST,
        SAME_CONNECTION
    }

    final CountSender sender;

    private final CountReceiver receiver;
    private final LinkStream link;
    private final CountingTcp tcp;
    private final Inbound inbound;
    private final MoveSender move;
    private final boolean isConnector;
    private final boolean isRequired;

    private Step step = Step.WAITING;
    private Syn syn = Syn.NOTHING;
    private @Nullable FallbackCause failure;
    private boolean barsStream;

    StreamCheck(
            LinkParameters parameters,
            LinkStream link,
            MoveSender move,
            Inbound inbound,
            Outbound outbound,
            CountingTcp tcp,
            Environment environment) {
        isConnector = parameters.connector();
        isRequired = parameters.required();
        this.link = link;
        this.move = move;
        this.inbound = inbound;
        this.tcp = tcp;
        sender = new CountSender(link, tcp, outbound, environment);
        receiver = new CountReceiver(link, tcp, inbound);
    }

    void start() {
        if (!isConnector) {
            link.sendControl(FrameType.READY, tcp.socket.synStamp());
            startCounting();
        }
    }

    private void startCounting() {
        step = Step.COUNTING;
        sender.start(isRequired);
        receiver.start();
    }

    boolean isCounting() {
        return step == Step.COUNTING;
    }

    boolean hasPassed() {
        return step == Step.PASSED;
    }

    /** Why the link has to end, if it does. */
    @Nullable
    FallbackCause failure() {
        return failure;
    }

    /**
     * Whether the stream must take no further link. Each one would give a false peer another guess at the cuts, or
     * tell it more about the payload.
     */
    boolean barsStream() {
        return barsStream;
    }

    void onControl(ControlFrame control) throws ProtocolViolation {
        if (step == Step.WAITING && control.type() == FrameType.READY) {
            onReady(control.first());
        } else if (step == Step.CONFIRMING && control.type() == FrameType.DIGEST) {
            confirm(control.first() == digest());
        } else if (step == Step.COUNTING) {
            onCounting(control);
        }
    }

    private void onCounting(ControlFrame control) throws ProtocolViolation {
        switch (control.type()) {
            case COUNT -> receiver.count(control.first());
            case COUNTED -> {
                if (sender.counted(control.first(), control.second()) == CountSender.Finding.DIFFERENT) {
                    fail(OTHER_COUNT, isConnector);
                } else if (sender.hasCutEnough() && (isConnector || tcp.socket.synStamp() != Tcp.NO_STAMP)) {
                    // The check needs no more payload, so a required link keeps the rest of a large write off TCP.
                    move.expectToBeAllowed(true);
                }
            }
            case COMPARED -> receiver.compared(control.first(), control.second());
            case CUT -> startCuts();
            case DIGEST -> onConnectorsDigest(control.first());
            default -> throw new ProtocolViolation("it sent READY out of turn");
        }
    }

    private void onReady(long received) {
        long sent = tcp.socket.synStamp();
        if (sent != Tcp.NO_STAMP && received != Tcp.NO_STAMP) {
            long distance = Math.abs((long) (int) (received - sent));
            if (distance > LAST_SYN_MILLIS) {
                fail(OTHER_SYN, true);
                return;
            }
            if (distance <= FIRST_SYN_MILLIS) {
                syn = tcp.socket.hasOwnStampOffset() ? Syn.SAME_CONNECTION : Syn.SAME_HOST;
            }
        }
        startCounting();
        move.expectToBeAllowed(true);
        if (syn != Syn.SAME_CONNECTION) {
            link.sendControl(FrameType.CUT, 0);
            startCuts();
        }
    }

    private void startCuts() {
        sender.startCuts();
        // Cuts need payload on TCP, so a required link must not hold it back.
        move.expectToBeAllowed(false);
    }

    /** Acts on bytes that have arrived, and on time that has passed. */
    void advance() {
        if (step != Step.COUNTING) {
            return;
        }
        // Once the input is shut down, the agent reads nothing ahead, and that direction never moves.
        boolean haveCountsMatched = sender.hasMatched() && (receiver.hasMatched() || inbound.shut);
        if (isConnector && haveCountsMatched && isIdentified() && !receiver.awaitsComparison()) {
            stopCounting(Step.CONFIRMING);
            barsStream = syn == Syn.NOTHING && sampledBytes() > 0;
            link.sendControl(FrameType.DIGEST, digest() >>> (Long.SIZE - SHOWN_BITS));
            // MARK can go now, since it puts nothing on TCP, and its answer comes after the digest.
            move.allow();
            return;
        }
        receiver.answerIfDue();
        sender.advance();
        if (sender.hasHeldForTooLong()) {
            fail(TOO_SLOW, false);
        }
    }

    /** The listener's word on its own cuts counts only if it has shown the SYN. */
    private boolean isIdentified() {
        long peersOdds = syn == Syn.SAME_HOST ? Math.max(1, receiver.peersOdds()) : 1;
        return syn == Syn.SAME_CONNECTION
                || ((double) sender.odds() * peersOdds >= ENOUGH_ODDS && sampledBytes() >= ENOUGH_SAMPLED_BYTES);
    }

    private long sampledBytes() {
        return sender.sampledBytes() + receiver.sampledBytes();
    }

    /** Mixed, so that the bits which the connector shows depend on both directions. */
    private long digest() {
        long sent = sender.digest.getValue();
        long received = receiver.digest.getValue();
        long both = isConnector ? sent << Integer.SIZE | received : received << Integer.SIZE | sent;
        return both * 0x9E3779B97F4A7C15L;
    }

    private void onConnectorsDigest(long shown) throws ProtocolViolation {
        if (isConnector) {
            throw new ProtocolViolation("it sent its digest out of turn");
        }
        confirm(shown == digest() >>> (Long.SIZE - SHOWN_BITS));
        if (hasPassed()) {
            link.sendControl(FrameType.DIGEST, digest());
            move.expectToBeAllowed(true);
        }
    }

    private void confirm(boolean isSame) {
        if (isSame) {
            stopCounting(Step.PASSED);
            barsStream = false;
        } else {
            fail(OTHER_BYTES, isConnector || sampledBytes() > 0);
        }
    }

    private void fail(FallbackCause why, boolean isForGood) {
        failure = why;
        barsStream = isForGood;
        end();
    }

    private void stopCounting(Step next) {
        step = next;
        sender.end();
        receiver.end();
    }

    /** The link has ended. */
    void end() {
        stopCounting(Step.OVER);
    }
}
