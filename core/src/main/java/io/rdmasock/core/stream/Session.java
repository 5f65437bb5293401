package io.rdmasock.core.stream;

import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.MoveReceiver;
import io.rdmasock.core.handshake.MoveSender;
import io.rdmasock.core.handshake.Nonce;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Traffic;
import org.jspecify.annotations.Nullable;

/** A stream's time on one link: it acts on the peer's frames and drives both directions' moves. */
final class Session {
    final Frames frames;
    final LinkSender sender;
    final LinkReceiver receiver;
    final MoveSender move;
    final Traffic traffic = new Traffic();
    final Terms terms;
    final Cruise cruise;

    private enum Inflow {
        AWAITED,
        OPEN,
        ENDED
    }

    private final Inbound inbound;
    private final Outbound outbound;
    private final Wire wire;
    private final Host host;

    private Inflow inflow = Inflow.AWAITED;
    private boolean refusesInbound;
    private boolean peerLeft;
    private boolean peerClosed;
    private boolean proven;
    private boolean suspect;
    private @Nullable Cause end;
    /** A frame that was taken from the link and not yet acted on. */
    private @Nullable Control control;

    Session(Link link, Terms terms, Inbound inbound, Outbound outbound, Wire wire, Host host, Tuning tuning) {
        this.terms = terms;
        this.inbound = inbound;
        this.outbound = outbound;
        this.wire = wire;
        this.host = host;
        frames = new Frames(link);
        sender = new LinkSender(frames, traffic, tuning.eagerLimit());
        receiver = new LinkReceiver(frames, traffic);
        cruise = new Cruise(this);
        move = new MoveSender(terms.required(), !terms.connector());
        if (!terms.connector()) {
            frames.send(Control.of(FrameType.READY));
        } else if (terms.answer() == Answer.READY) {
            move.clear();
        }
    }

    /** Why the link can't go on, if it can't. */
    @Nullable
    Cause end() {
        return end != null ? end : frames.link.failure();
    }

    boolean peerLeft() {
        return peerLeft;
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

    boolean isCalm() {
        return move.step() == MoveSender.Step.MOVED
                && inflow == Inflow.OPEN
                && !peerLeft
                && end == null
                && control == null
                && !frames.hasWaitingControls();
    }

    /** Whether neither direction can carry anything any more. */
    boolean isSpent() {
        boolean inboundOver = inflow == Inflow.ENDED || (inflow == Inflow.AWAITED && (peerLeft || refusesInbound));
        // The listener's direction moves only after the connector's has.
        boolean connectorOver = terms.connector() ? move.step() == MoveSender.Step.OVER : inboundOver;
        return proven ? inboundOver && move.step() == MoveSender.Step.OVER : connectorOver;
    }

    /** Whether this end would suffer if the link were dead. */
    boolean dependsOnPeer() {
        return suspect
                || move.step() == MoveSender.Step.MARKED
                || move.step() == MoveSender.Step.COMMITTED
                || (move.step() == MoveSender.Step.MOVED
                        && (outbound.isStarved() || sender.sentBytes() > sender.acknowledgedBytes()));
    }

    void probe() {
        suspect = false;
        frames.send(Control.of(FrameType.PROBE));
    }

    void refuseInbound() {
        refusesInbound = true;
    }

    /** Handles the frames that have arrived, and no more than the peer could have outstanding. */
    void poll() {
        for (int budget = frames.geometry.slots(); budget > 0 && end == null; budget--) {
            pollPayload();
            if (control == null) {
                return;
            }
            act(control);
        }
    }

    /** The same up to the first control frame. Returns false if there is one, or the link has ended. */
    boolean pollCalmly() {
        pollPayload();
        return control == null && end() == null;
    }

    private void pollPayload() {
        try {
            for (int budget = frames.geometry.slots(); budget > 0 && control == null && end == null; budget--) {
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
                receiver.freeSpentSlots();
            }
        } catch (Violation violation) {
            end = Cause.of(Reason.PROTOCOL_ERROR, violation);
        }
    }

    private void act(Control taken) {
        control = null;
        try {
            onControl(taken);
        } catch (Violation violation) {
            end = Cause.of(Reason.PROTOCOL_ERROR, violation);
        }
    }

    private void onPayload(FrameType type) throws Violation {
        if (inflow == Inflow.AWAITED) {
            throw new Violation("it sent payload before its proof");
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

    private void onControl(Control control) throws Violation {
        switch (control.type()) {
            case READY -> {
                if (terms.connector()) {
                    move.clear();
                }
            }
            case MARK -> onMark(control.first(), control.second());
            case ARMED -> onArmed(control);
            case DECLINE -> {
                if (move.awaits(control.first())) {
                    move.giveUp(host.now());
                }
            }
            case ABORT -> inbound.abort(this, control.first());
            case GO -> onGo(control.nonce());
            case ASK -> {
                if (inflow == Inflow.OPEN) {
                    receiver.onAsk();
                }
            }
            case GRANT -> sender.granted(control);
            case PROBE -> {
                inbound.absorb();
                frames.requestAck();
            }
            case LEFT -> peerLeft = true;
            case BYE -> {
                peerClosed = control.second() == 1;
                end = new Cause(Reason.ofNumber(control.first(), Reason.LINK_FAILED), "says the peer");
            }
            default -> throw new AssertionError(control);
        }
    }

    private void onMark(long number, long offset) {
        Nonce nonce = inflow == Inflow.AWAITED && !refusesInbound ? inbound.arm(this, number, offset) : null;
        if (nonce == null) {
            frames.send(Control.of(FrameType.DECLINE, number));
        } else {
            inbound.pollTcp();
            wire.tcp.acknowledgeNow();
            frames.send(Control.of(FrameType.ARMED, number, nonce));
        }
    }

    private void onArmed(Control armed) {
        if (move.awaits(armed.first())) {
            move.armed(armed.nonce());
        }
    }

    /** COMMIT goes to the kernel whole: if this process died after a part, the peer would read that as payload. */
    void commitIfDue() {
        Nonce receivers = move.receiversNonce();
        if (receivers != null && wire.tcp.hasRoom()) {
            Nonce proof = host.nonce();
            move.commit(proof);
            outbound.commit(MoveReceiver.commit(receivers, proof));
        }
    }

    private void onGo(Nonce shown) throws Violation {
        if (move.step() == MoveSender.Step.OVER) {
            return;
        }
        if (!move.go(shown)) {
            throw new Violation("its proof was wrong");
        }
        proven = true;
        outbound.go(sender);
    }

    void inboundCommitted(long number, Nonce senders) {
        inflow = Inflow.OPEN;
        proven = true;
        frames.send(Control.of(FrameType.GO, number, senders));
        wire.tcp.acknowledgeNow();
        move.clear();
    }

    void inboundEnded() {
        inflow = Inflow.ENDED;
        // A peer that went back to TCP without a word may know something of the link that this end does not.
        suspect = !peerLeft;
    }

    /** Starts a move if one can start, and returns when to try again. */
    long markIfDue() {
        if (move.step() != MoveSender.Step.IDLE
                || !outbound.isPlain()
                || outbound.writerInKernel
                || frames.hasWaitingControls()) {
            return Stream.NEVER;
        }
        if (host.now() < move.retryAt()) {
            return move.retryAt();
        }
        frames.send(new Control(FrameType.MARK, move.mark(), wire.bytesWritten, 0));
        return Stream.NEVER;
    }

    /** Whether a write must wait for the move. If it has waited enough, the move is called off instead. */
    boolean holdsWrite() {
        if (!move.holdsWrites()) {
            return false;
        }
        long now = host.now();
        if (!move.outOfPatience(now)) {
            return true;
        }
        abortMark();
        move.giveUp(now);
        return false;
    }

    /** This end sends no more payload on this link. */
    void endOutbound() {
        abortMark();
        move.end();
    }

    private void abortMark() {
        if (move.step() == MoveSender.Step.MARKED) {
            frames.send(Control.of(FrameType.ABORT, move.move()));
        }
    }
}
