package io.rdmasock.core.protocol;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.metrics.Traffic;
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

    final Link link;
    final FrameChannel frames;
    final LinkSender sender;
    final LinkReceiver receiver;
    final MoveSender move;
    final StreamCheck check;
    final Heartbeat heartbeat;
    final Traffic traffic = new Traffic();
    final LinkParameters parameters;
    final FastPath fastPath;
    final Watchdog watchdog;
    final RoundTripTimer roundTrip;

    private enum Inflow {
        AWAITED,
        OPEN,
        ENDED
    }

    private final Notifier notifier;
    private final Inbound inbound;
    private final Outbound outbound;
    private final CountingTcp tcp;
    private final Environment environment;

    private Inflow inflow = Inflow.AWAITED;
    private boolean refusesInbound;
    private boolean peerLeft;
    private boolean peerClosed;
    private boolean proven;
    private boolean needsProbe;
    private @Nullable FallbackCause end;
    /** A frame that was taken from the link and not yet acted on. */
    private @Nullable ControlFrame control;

    LinkProtocol(
            Link link,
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
        notifier = link.notifier();
        frames = new FrameChannel(link);
        sender = new LinkSender(frames, link.rendezvous(), traffic, config.eagerLimit());
        receiver = new LinkReceiver(frames, link.rendezvous(), traffic);
        roundTrip = new RoundTripTimer(frames);
        move = new MoveSender(
                parameters.required(), !parameters.connector() || parameters.accepted(), link.sharedLink() != null);
        check = new StreamCheck(parameters, frames, move, inbound, outbound, tcp, environment);
        heartbeat = new Heartbeat(tcp);
        fastPath = new FastPath(this);
        watchdog = new Watchdog(this, outbound, config, environment.now());
    }

    void start() {
        move.start(tcp.bytesWritten);
        check.start();
    }

    /** Why the link can't go on, if it can't. */
    @Nullable
    FallbackCause end() {
        return end != null ? end : notifier.failure();
    }

    boolean peerLeft() {
        return peerLeft;
    }

    /** Whether the peer's RESUME has come by TCP, and no word of it by the link. */
    boolean peerLeftSilently() {
        return inflow == Inflow.ENDED && !peerLeft;
    }

    boolean peerClosed() {
        return peerClosed;
    }

    /** Whether the link's other end has shown that it holds the TCP connection. */
    boolean isProven() {
        return proven;
    }

    /** Whether a direction may still move, for which the peer needs prompt answers. */
    boolean isHandshaking() {
        MoveSender.Step step = move.step();
        return (step != MoveSender.Step.MOVED && step != MoveSender.Step.OVER)
                || (inflow == Inflow.AWAITED && !peerLeft && !refusesInbound);
    }

    boolean hasPendingControl() {
        return control != null;
    }

    boolean allowsFastPath() {
        return move.step() == MoveSender.Step.MOVED
                && inflow == Inflow.OPEN
                && !peerLeft
                && end == null
                && control == null
                && !frames.hasWaitingControls();
    }

    /** Whether neither direction can carry anything any more. */
    boolean isFinished() {
        boolean inboundOver = inflow == Inflow.ENDED || (inflow == Inflow.AWAITED && (peerLeft || refusesInbound));
        // The listener's direction moves only after the connector's has.
        boolean connectorOver = parameters.connector() ? move.step() == MoveSender.Step.OVER : inboundOver;
        return proven ? inboundOver && move.step() == MoveSender.Step.OVER : connectorOver;
    }

    /** Whether this end waits for something that only a live link can bring. */
    boolean dependsOnPeer() {
        return needsProbe
                || check.sender.awaitsAnswer()
                || sender.holdsWriteBack()
                || move.step() == MoveSender.Step.MARKED
                || move.step() == MoveSender.Step.COMMITTED
                || (move.step() == MoveSender.Step.MOVED
                        && (outbound.isSendBlocked() || sender.sentBytes() > sender.acknowledgedBytes()));
    }

    void probe() {
        needsProbe = false;
        frames.sendControl(FrameType.PROBE);
    }

    /** Moves unread payload off the link, or ends the link if the process has no room for it. */
    void freeSlots() {
        if (!inbound.tryReadAheadFromLink() && end == null) {
            end = FallbackCause.of(Reason.MAX_QUEUED);
        }
    }

    /** Passes memory on to the links that use it. To be called a few times a second. */
    void reviewMemory() {
        link.review();
        sender.lease.review(environment.now());
        if (inflow == Inflow.OPEN) {
            receiver.review();
        }
    }

    void refuseInbound() {
        refusesInbound = true;
    }

    /** Handles the frames that have arrived, and no more than the peer could have outstanding. */
    void poll() {
        for (int budget = frames.layout.slots(); budget > 0 && end == null; budget--) {
            pollPayload();
            if (control == null) {
                return;
            }
            act(control);
        }
    }

    /** Handles frames up to the first control frame. Returns false if there is one, or the link has ended. */
    boolean pollUpToControl() {
        pollPayload();
        return control == null && end() == null;
    }

    private void pollPayload() {
        try {
            for (int budget = frames.layout.slots(); budget > 0 && control == null && end == null; budget--) {
                FrameType type = frames.receive(sender.sentBytes());
                if (type == null) {
                    break;
                }
                sender.retire();
                if (type == FrameType.DATA || type == FrameType.WROTE) {
                    onPayload(type);
                } else if (type != FrameType.ACK) {
                    control = frames.control(type);
                }
                receiver.freeReadSlots();
            }
        } catch (ProtocolViolation violation) {
            end = FallbackCause.of(Reason.PROTOCOL_ERROR, violation);
        }
    }

    private void act(ControlFrame taken) {
        control = null;
        try {
            onControl(taken);
        } catch (ProtocolViolation violation) {
            end = FallbackCause.of(Reason.PROTOCOL_ERROR, violation);
        }
    }

    private void onPayload(FrameType type) throws ProtocolViolation {
        if (inflow == Inflow.AWAITED) {
            throw new ProtocolViolation("it sent payload before its proof");
        }
        if (inflow == Inflow.ENDED) {
            // RESUME overtook this frame, and its replay has the same bytes.
            return;
        }
        if (type == FrameType.DATA) {
            receiver.onData();
        } else {
            receiver.onWrote();
        }
    }

    private void onControl(ControlFrame control) throws ProtocolViolation {
        switch (control.type()) {
            case READY, COUNT, COUNTED, COMPARED, CUT, DIGEST -> {
                check.onControl(control);
                advanceCheck();
            }
            case MARK -> onMark(control.first(), control.second());
            case ARMED -> onArmed(control);
            case DECLINE -> {
                if (move.awaits(control.first())) {
                    move.giveUp(environment.now());
                }
            }
            case ABORT -> inbound.abort(this, control.first());
            case GO -> onGo(control.nonce());
            case ASK -> {
                if (inflow == Inflow.OPEN) {
                    receiver.onAsk();
                }
            }
            case GRANT -> sender.lease.granted(control);
            case RELEASE -> receiver.onRelease();
            case WINDOW -> receiver.onWindow(control.first());
            case PROBE -> {
                freeSlots();
                frames.requestAck();
            }
            case PING -> roundTrip.onPing(control.first());
            case PONG -> roundTrip.onPong(control.first(), environment.now());
            case ACK_WHEN_READ -> frames.requestAckOnceFreed();
            case LEFT -> peerLeft = true;
            case BYE -> {
                peerClosed = control.second() == 1;
                end = SAID_BY_PEER.get(Reason.ofNumber(control.first(), Reason.LINK_FAILED));
            }
            default -> throw new AssertionError(control);
        }
    }

    void advanceCheck() {
        check.advance();
        if (end == null) {
            end = check.failure();
        }
    }

    private void onMark(long number, long offset) {
        if (inflow == Inflow.AWAITED && !refusesInbound && inbound.expectCommit(this, number, offset)) {
            inbound.pollTcp();
            announceIfDue();
        } else {
            frames.sendControl(FrameType.DECLINE, number);
        }
    }

    void announceIfDue() {
        MoveReceiver armed = inbound.takeAnnouncement();
        if (armed != null) {
            tcp.socket.acknowledgeNow();
            frames.sendControl(FrameType.ARMED, armed.move, armed.nonce);
        }
    }

    private void onArmed(ControlFrame armed) throws ProtocolViolation {
        if (!check.hasPassed()) {
            throw new ProtocolViolation("it asked for COMMIT before it had shown that it reads the stream");
        }
        if (move.awaits(armed.first())) {
            move.armed(armed.nonce(), environment.now());
        }
    }

    boolean isCommitDue() {
        return move.isCommitDue(tcp.bytesWritten);
    }

    /** COMMIT goes to the kernel whole: if this process died after a part, the peer would read that as payload. */
    void commitIfDue() {
        if (isCommitDue() && tcp.socket.hasRoom()) {
            outbound.commit(move);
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
        outbound.go(sender);
    }

    void inboundCommitted(long number, Nonce senders) {
        inflow = Inflow.OPEN;
        proven = true;
        frames.sendControl(FrameType.GO, number, senders);
        tcp.socket.acknowledgeNow();
        move.allow();
    }

    void inboundEnded() {
        inflow = Inflow.ENDED;
        // A peer that went back to TCP without LEFT may have seen the link fail.
        needsProbe = !peerLeft;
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
        } else if (outbound.mayStartMove() && !frames.hasWaitingControls()) {
            move.mark(tcp.bytesWritten, now);
            frames.sendControl(FrameType.MARK, move.move(), move.offset(), 0);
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
            frames.sendControl(FrameType.ABORT, move.move());
        }
    }
}
