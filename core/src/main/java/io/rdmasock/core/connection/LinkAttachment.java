package io.rdmasock.core.connection;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.SharedNotifier;
import io.rdmasock.core.protocol.StreamProtocol;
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

    /** The frames of the attached link. Also read without the lock. */
    private volatile @Nullable FrameQueue frames;

    // Null unless the attached link is a sublink.
    private volatile @Nullable SharedNotifier sharedLink;
    private volatile @Nullable Notifier sublink;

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

    /** Null unless a link is attached. */
    @Nullable
    Link link() {
        return frames == null || taken == null ? null : taken.link;
    }

    /** The link that is taken, attached or not. */
    @Nullable
    Link takenLink() {
        return taken == null ? null : taken.link;
    }

    /** Needs no lock. */
    @Nullable
    SharedNotifier sharedLink() {
        return sharedLink;
    }

    /** Needs no lock. */
    boolean armSublink() {
        Notifier current = sublink;
        return current != null && current.armUnlessFramesWait();
    }

    /** Needs no lock. */
    boolean mayHaveFrames() {
        FrameQueue current = frames;
        return current != null && current.mayHaveFrames();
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
        if (waiting == null || frames != null || takeover.hasTransfersUnderWay()) {
            return;
        }
        Reason barred = stream.barred();
        if (barred != null) {
            rejectWaitingLink(barred);
            return;
        }
        frames = waiting.link.frames();
        sharedLink = waiting.link.sharedLink();
        sublink = sharedLink == null ? null : waiting.link.notifier();
        stream.attach(requireNonNull(waiting.protocol));
        gate.finish(null);
    }

    /** Gives up a link that was taken and is not attached yet, if there is one. */
    void rejectWaitingLink(Reason reason) {
        LinkHandover waiting = taken;
        if (waiting != null && frames == null) {
            StreamProtocol.reject(requireNonNull(waiting.protocol), reason);
            metrics.note(FallbackCause.of(reason));
            release(FallbackCause.of(reason));
            gate.finish(null);
        }
    }

    /** Hands the link, if there is one, back to the listener. Nobody may be watching its descriptor. */
    void release(FallbackCause why) {
        frames = null;
        sharedLink = null;
        sublink = null;
        if (taken != null) {
            listener.linkEnded(taken.link, why);
            taken = null;
        }
    }
}
