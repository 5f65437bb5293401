package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Nonce;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The state that a stream keeps for one link. It acts on the peer's frames, and drives the moves of both directions.
 * Only its constructor allocates, unless the peer breaks the protocol.
 */
public final class LinkProtocol {
    private static final Map<Reason, FallbackCause> SAID_BY_PEER = new EnumMap<>(Reason.class);

    static {
        for (Reason reason : Reason.values()) {
            SAID_BY_PEER.put(reason, new FallbackCause(reason, "says the peer"));
        }
    }

    final LinkStream link;
    final MoveSender move;

    final Heartbeat heartbeat;

    final LinkParameters parameters;

    final Watchdog watchdog;
    final RoundTripTimer roundTrip;

    private enum Inflow {
        AWAITED,
        OPEN,
        ENDED
    }

    private final Inbound inbound;
    private final Outbound outbound;
    private final CountingTcp tcp;
    private final Environment environment;

    /** Null once it has passed. Its samples are a third of a resting connection's heap. */
    private @Nullable StreamCheck check;

    private Inflow inflow = Inflow.AWAITED;
    private boolean refusesInbound;
    private boolean peerLeft;
    private boolean peerClosed;
    private boolean proven;

    private @Nullable FallbackCause end;

    /** All that the peer has written to the link, once it has left. */
    private long peersTotal;

    /** Why this end is leaving. It has said BYE, and takes the peer's bytes until that has heard of it. */
    @Nullable
    FallbackCause leaving;

    private final ControlFrame control = new ControlFrame();

    LinkProtocol(
            LinkStream link,
            LinkParameters parameters,
            Inbound inbound,
            Outbound outbound,
            CountingTcp tcp,
            Environment environment,
            StreamConfig config) {
        this.parameters = parameters;
        this.inbound = inbound;
        this.outbound = outbound;
        this.tcp = tcp;
        this.environment = environment;
        this.link = link;
        roundTrip = new RoundTripTimer(link);
        move = new MoveSender(parameters.required(), parameters.accepted());
        check = new StreamCheck(parameters, link, move, inbound, outbound, tcp, environment);
        heartbeat = new Heartbeat(tcp, link);
        watchdog = new Watchdog(this, outbound, config, environment.now());
    }

    /** The cause in a BYE. Allocates nothing. */
    public static FallbackCause saidByPeer(long reason) {
        return requireNonNull(SAID_BY_PEER.get(Reason.ofNumber(reason, Reason.LINK_FAILED)));
    }

    void start() {
        move.start(tcp.bytesWritten);
        requireNonNull(check).start();
        // A busy connection's own calls carry its move along. A required one's may be waiting for it.
        link.areControlsUrgent = parameters.required();
    }

    /** Why the link can't go on, if it can't. */
    @Nullable
    FallbackCause end() {
        return end != null ? end : link.failure();
    }

    boolean peerLeft() {
        return peerLeft;
    }

    boolean isInflowOpen() {
        return inflow == Inflow.OPEN;
    }

    /** Whether the link is yet to bring bytes before this offset, which RESUME has overtaken. */
    boolean isStillToDeliver(long offset) {
        return link.consumed() + link.unread() < offset && !peerLeft && end() == null;
    }

    /**
     * Whether the peer has written this many bytes to the link, and writes no more. One that has died with bytes unread
     * does not end cleanly, as on TCP.
     */
    boolean isAllThatPeerWrote(long bytes, boolean hasTcpEnded) {
        if (peerLeft) {
            return bytes == peersTotal;
        }
        boolean hasDied = hasTcpEnded || link.link.failure() != null;
        return hasDied && link.outlivesWriter() && link.consumedByPeer() == link.written();
    }

    boolean peerClosed() {
        return peerClosed;
    }

    /** Whether the link's other end has shown that it holds the TCP connection. */
    boolean isProven() {
        return proven;
    }

    boolean allowsFastPath() {
        return move.step() == MoveSender.Step.MOVED && inflow == Inflow.OPEN && !peerLeft && end == null;
    }

    /** Whether neither direction can carry anything any more. */
    boolean isFinished() {
        boolean inboundOver = inflow == Inflow.ENDED || (inflow == Inflow.AWAITED && (peerLeft || refusesInbound));
        // The listener's direction moves only after the connector's has.
        boolean connectorOver = parameters.connector() ? move.step() == MoveSender.Step.OVER : inboundOver;
        return proven ? inboundOver && move.step() == MoveSender.Step.OVER : connectorOver;
    }

    void refuseInbound() {
        refusesInbound = true;
    }

    /** Handles the control frames that have arrived, and no more than the peer could have outstanding. */
    @NotInlined
    void poll() {
        link.poll();
        try {
            for (int left = LinkStream.MAX_CONTROLS;
                    left > 0 && mayTakeControl() && link.takeControl(control);
                    left--) {
                onControl(control);
            }
        } catch (ProtocolViolation violation) {
            end = FallbackCause.of(Reason.PROTOCOL_ERROR, violation);
            peerLeft = false;
        }
    }

    /** A peer that has said BYE says it again if its application closes. */
    private boolean mayTakeControl() {
        return end == null || peerLeft;
    }

    private void onControl(ControlFrame control) throws ProtocolViolation {
        switch (control.type()) {
            case READY, COUNT, COUNTED, COMPARED, CUT, DIGEST -> {
                if (check != null) {
                    check.onControl(control);
                    advanceCheck();
                }
            }
            case MARK -> onMark(control.first(), control.second());
            case ARMED -> onArmed(control);
            case DECLINE -> {
                if (move.answered(control.first())) {
                    move.giveUp(environment.now());
                }
            }
            case ABORT -> {
                inbound.abort(this, control.first());
                link.sendControl(FrameType.DECLINE, control.first());
            }
            case GO -> onGo(control.nonce());
            case PING -> link.sendControl(FrameType.PONG, 0);
            case PONG -> roundTrip.onPong(environment.now());
            case LEFT -> onLeft(control.third());
            case BYE -> {
                onLeft(control.third());
                peerClosed = control.second() == 1;
                end = saidByPeer(control.first());
            }
            default -> throw new ProtocolViolation("it sent a frame that is not a stream's");
        }
    }

    private void onLeft(long total) {
        peerLeft = true;
        peersTotal = total;
        // The last bytes came before this frame.
        link.poll();
    }

    void advanceCheck() {
        if (check != null) {
            check.advance();
            end = end == null ? check.failure() : end;
            check = check.hasPassed() ? null : check;
        }
    }

    /** Null unless the check has a say in this end's writes. */
    @Nullable
    CountSender counter() {
        return check != null && check.isCounting() ? check.sender : null;
    }

    /** Ends the check, and returns whether the stream must take no further link; see {@link StreamCheck#barsStream}. */
    boolean endCheck() {
        if (check == null) {
            return false;
        }
        check.end();
        return check.barsStream();
    }

    private void onMark(long number, long offset) {
        if (inflow == Inflow.AWAITED && !refusesInbound && inbound.expectCommit(this, number, offset)) {
            inbound.pollTcp();
            announceIfDue();
        } else {
            link.sendControl(FrameType.DECLINE, number);
        }
    }

    void announceIfDue() {
        MoveReceiver armed = inbound.takeAnnouncement();
        if (armed != null) {
            tcp.socket.acknowledgeNow();
            link.sendControl(FrameType.ARMED, armed.move, armed.nonce);
        }
    }

    private void onArmed(ControlFrame armed) throws ProtocolViolation {
        if (check != null) {
            throw new ProtocolViolation("it asked for COMMIT before it had shown that it reads the stream");
        }
        if (move.answered(armed.first())) {
            move.armed(armed.nonce(), environment.now());
        }
    }

    boolean isCommitDue() {
        return move.isCommitDue(tcp.bytesWritten);
    }

    /** COMMIT goes to the kernel whole: if this process died after a part, the peer would read that as payload. */
    void commitIfDue() {
        if (isCommitDue() && tcp.socket.hasRoom()) {
            outbound.commit(move, link);
        }
    }

    private void onGo(Nonce shown) throws ProtocolViolation {
        if (move.step() == MoveSender.Step.OVER) {
            return;
        }
        if (!move.go(shown)) {
            throw new ProtocolViolation("its proof was wrong");
        }
        proven = true;
        outbound.go();
    }

    void inboundCommitted(long number, Nonce senders) {
        inflow = Inflow.OPEN;
        proven = true;
        link.expectPayload();
        link.sendControl(FrameType.GO, number, senders);
        tcp.socket.acknowledgeNow();
        move.allow();
    }

    void inboundEnded() {
        inflow = Inflow.ENDED;
        if (!peerLeft && !inbound.closed) {
            // A peer that went back to TCP without a word may have seen the link fail.
            link.link.suspect();
        }
    }

    /** Starts a move if one can start, gives one up that is overdue, and returns when to call again. */
    long markIfDue() {
        if (move.deadline() == StreamProtocol.NEVER) {
            return StreamProtocol.NEVER;
        }
        long now = environment.now();
        if (now < move.deadline()) {
            return move.deadline();
        }
        if (move.step() == MoveSender.Step.MARKED) {
            abortMark();
            move.notReached(tcp.bytesWritten, now);
        } else if (outbound.mayStartMove()) {
            move.mark(tcp.bytesWritten, now);
            link.sendControl(FrameType.MARK, move.move(), move.offset(), 0);
        } else {
            return StreamProtocol.NEVER;
        }
        return move.deadline();
    }

    /** Returns whether a write may go on TCP. If it has to pass the marked offset, the move is given up. */
    boolean admitsPlainWrite(long length, boolean mayWait) {
        if (move.holdsWrite(tcp.bytesWritten, mayWait, environment.now())) {
            return false;
        }
        if (move.isAtMark(tcp.bytesWritten)) {
            abortMark();
            move.overtaken(length, environment.now());
            markIfDue();
        }
        return true;
    }

    /** This end sends no more payload on this link. */
    void endOutbound() {
        abortMark();
        move.end();
    }

    private void abortMark() {
        if (move.step() == MoveSender.Step.MARKED) {
            link.sendControl(FrameType.ABORT, move.move());
        }
    }
}
