package io.rdmasock.core.connection;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wire.FrameType;
import org.jspecify.annotations.Nullable;

/**
 * Holds a connection's link. A link is taken first, and attached to the stream once no call of the application's is in
 * the kernel. Guarded by the connection's lock.
 */
final class LinkAttachment {
    private final StreamProtocol stream;
    private final SocketTakeover takeover;
    private final ConnectGate gate;
    private final ConnectionMetrics metrics;
    private final ConnectionListener listener;

    private @Nullable LinkHandover taken;

    /** Also read without the lock. */
    private volatile @Nullable LinkStream attached;

    LinkAttachment(
            StreamProtocol stream,
            SocketTakeover takeover,
            ConnectGate gate,
            ConnectionMetrics metrics,
            ConnectionListener listener) {
        this.metrics = metrics;
        this.stream = stream;
        this.takeover = takeover;
        this.gate = gate;
        this.listener = listener;
    }

    /** Null unless a link is attached. Needs no lock. */
    @Nullable
    LinkStream link() {
        return attached;
    }

    /** The link that is taken, attached or not. */
    @Nullable
    LinkStream takenLink() {
        return taken == null ? null : taken.link;
    }

    @Nullable
    Reason whyNoLink() {
        Reason barred = stream.barred();
        return barred == null && taken != null ? Reason.ALREADY_LINKED : barred;
    }

    /** The handover's protocol has been prepared, and the socket taken over. */
    void take(LinkHandover handover) {
        taken = handover;
        handover.isTaken = true;

        attachIfNoCallIsInKernel();
    }

    void attachIfNoCallIsInKernel() {
        LinkHandover waiting = taken;
        if (waiting == null || attached != null || takeover.hasTransfersUnderWay()) {
            return;
        }
        Reason barred = stream.barred();
        if (barred != null) {
            rejectWaitingLink(barred);
            return;
        }
        attached = waiting.link;
        stream.attach(requireNonNull(waiting.protocol));
        gate.finish(null);
    }

    /** Gives up a link that was taken and is not attached yet, if there is one. */
    void rejectWaitingLink(Reason reason) {
        LinkHandover waiting = taken;
        if (waiting != null && attached == null) {
            waiting.link.sendControl(FrameType.BYE, reason.number());
            metrics.note(FallbackCause.of(reason));
            release(FallbackCause.of(reason));
            gate.finish(null);
        }
    }

    /** Hands the link, if there is one, back to the listener. Nobody may be asleep on it. */
    void release(FallbackCause why) {
        attached = null;
        if (taken != null) {
            listener.linkEnded(taken.link, why);
            taken = null;
        }
    }
}
