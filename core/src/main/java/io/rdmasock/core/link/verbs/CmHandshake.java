package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_REJECTED;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ROUTE_RESOLVED;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import org.jspecify.annotations.Nullable;

/**
 * One end's steps from an id to an established link. Whatever is thrown on the way, the handshake releases what it has
 * taken and has exactly one outcome. Owned by the reactor.
 */
final class CmHandshake {
    /** The connection manager's reject reason when the listener itself said no. */
    private static final int CONSUMER_REJECT = 28;

    private final CmId id;
    private final Verbs verbs;
    private final LinkCallback callback;
    private final Timer timeout = new Timer(this::timeOut);
    private @Nullable VerbsLink link;
    private CmStage stage = CmStage.ADDRESS;
    private boolean isOver;

    /** What one side does with an event. */
    private interface Step {
        void take(CmEvent event) throws NativeException, LinkRefusedException;
    }

    private CmHandshake(CmId id, LinkCallback callback) {
        this.id = id;
        this.callback = callback;
        verbs = id.verbs;
    }

    /** If this throws, the id is still the caller's, and the callback is never called. */
    static void dial(CmId id, Offer offer, @Nullable Device device, LinkCallback callback) throws LinkRefusedException {
        try {
            id.resolveAddress(offer.addresses());
        } catch (NativeException e) {
            throw CmStage.ADDRESS.refusalFor(e);
        }
        CmHandshake handshake = new CmHandshake(id, callback);
        handshake.await(event -> handshake.onDialEvent(event, offer, device));
    }

    /** If this throws, the id is still the caller's, and the callback is never called. */
    static void accept(CmId id, Answer answer, @Nullable Device device, LinkCallback callback)
            throws LinkRefusedException {
        CmHandshake handshake = new CmHandshake(id, callback);
        boolean isAccepted = false;
        try {
            id.checkDevice(device);
            handshake.openLink();
            handshake.stage = CmStage.ACCEPT;
            handshake.await(event -> handshake.onAcceptEvent(event, answer));
            id.accept(answer.encode());
            isAccepted = true;
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        } finally {
            if (!isAccepted) {
                handshake.abandon();
            }
        }
    }

    private void await(Step step) {
        id.onEvent(event -> {
            try {
                take(step, event);
            } catch (Throwable error) {
                fail(error);
            }
        });
        verbs.reactor().schedule(timeout, Clock.now() + Transport.TIMEOUT_NANOS);
    }

    private void take(Step step, CmEvent event) throws LinkRefusedException {
        try {
            step.take(event);
        } catch (NativeException e) {
            throw stage.refusalFor(e);
        }
    }

    private void timeOut() {
        try {
            fail(refusal(stage, "timed out"));
        } catch (Throwable error) {
            fail(error);
        }
    }

    private void onDialEvent(CmEvent event, Offer offer, @Nullable Device device)
            throws NativeException, LinkRefusedException {
        switch (event.type()) {
            case RDMA_CM_EVENT_ADDR_RESOLVED -> {
                id.checkDevice(device);
                stage = CmStage.ROUTE;
                id.resolveRoute();
            }
            case RDMA_CM_EVENT_ROUTE_RESOLVED -> {
                openLink();
                stage = CmStage.CONNECT;
                id.connect(offer.encode());
            }
            case RDMA_CM_EVENT_ESTABLISHED -> succeed(Answer.decode(event.privateData()));
            case RDMA_CM_EVENT_REJECTED -> {
                if (event.status() == CONSUMER_REJECT) {
                    // Decoding a refusal throws it, with the listener's reason.
                    Answer.decode(event.privateData());
                }
                throw new LinkRefusedException(Reason.NO_AGENT, "connect: " + event.describe());
            }
            case RDMA_CM_EVENT_CONNECT_ERROR -> throw refusal(CmStage.TRANSITION, event.describe());
            default -> throw refusal(stage, event.describe());
        }
    }

    private void onAcceptEvent(CmEvent event, Answer answer) throws LinkRefusedException {
        if (event.type() != RDMA_CM_EVENT_ESTABLISHED) {
            throw refusal(stage, event.describe());
        }
        succeed(answer);
    }

    /** The stages' advice is for InfiniBand and RoCE, and would mislead on iWARP. */
    private LinkRefusedException refusal(CmStage failed, String what) {
        return id.isOnIwarp() ? failed.refusalOnIwarp(what) : failed.refusal(what);
    }

    /** Closed links give up their pinned memory early if the new link needs it. */
    private void openLink() throws NativeException, LinkRefusedException {
        while (link == null) {
            try {
                link = VerbsLink.open(id);
            } catch (LinkRefusedException refusal) {
                if (refusal.why().reason() != Reason.MAX_PINNED
                        || !verbs.closingLinks().destroyOldest()) {
                    throw refusal;
                }
            }
        }
    }

    private void succeed(Answer answer) {
        VerbsLink established = requireNonNull(link);
        established.takeOverId();
        verbs.reactor().cancel(timeout);
        isOver = true;
        callback.linked(established, answer);
    }

    private void fail(Throwable error) {
        FallbackCause why = verbs.errors().refusalFor(error).why();
        if (isOver) {
            return;
        }
        try {
            abandon();
            id.destroy();
        } catch (Throwable second) {
            InternalErrors.record(second);
        }
        callback.failed(why);
    }

    /** Releases everything but the id. */
    private void abandon() {
        isOver = true;
        verbs.reactor().cancel(timeout);
        if (link != null) {
            link.destroyQueues();
        }
    }
}
