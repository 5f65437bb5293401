package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_ADDR_RESOLVED;
import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_CONNECT_ERROR;
import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;
import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_REJECTED;
import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_ROUTE_RESOLVED;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.NativeException;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import org.jspecify.annotations.Nullable;

/** One end's steps from an id to an established link. For the agent's thread. */
final class Setup {
    /** The connection manager's reject reason when the listener itself said no. */
    private static final int CONSUMER_REJECT = 28;

    private final CmId id;
    private final @Nullable Device device;

    /** Null once the set-up has ended. */
    private Transport.@Nullable Outcome outcome;

    private @Nullable VerbsLink link;
    private Stage stage = Stage.ADDRESS;

    /** A step that an event calls for. */
    private interface Step {
        void take(CmEvent event) throws NativeException, Refusal;
    }

    private Setup(CmId id, @Nullable Device device, Transport.Outcome outcome) {
        this.id = id;
        this.device = device;
        this.outcome = outcome;
    }

    static void dial(CmId id, Offer offer, @Nullable Device device, Transport.Outcome outcome) throws Refusal {
        try {
            id.resolveAddress(offer.ends());
        } catch (NativeException e) {
            id.destroy();
            throw Stage.ADDRESS.refusalFor(e);
        }
        Setup setup = new Setup(id, device, outcome);
        setup.await(event -> setup.onDialEvent(event, offer));
    }

    /** If this throws, the id is still the caller's. */
    static void accept(CmId id, Answer answer, @Nullable Device device, Transport.Outcome outcome) throws Refusal {
        id.checkDevice(device);
        Setup setup = new Setup(id, device, outcome);
        VerbsLink link = new VerbsLink(id);
        setup.link = link;
        setup.stage = Stage.ACCEPT;
        try {
            id.accept(answer.encode());
        } catch (NativeException e) {
            link.destroyQueues();
            throw Verbs.refusal(e);
        }
        setup.await(event -> {
            if (event.type() != RDMA_CM_EVENT_ESTABLISHED) {
                throw Stage.ACCEPT.refusal(event.describe(id.verbs.cm()));
            }
            setup.succeed(answer);
        });
    }

    private void await(Step step) {
        id.handler = event -> {
            try {
                step.take(event);
            } catch (NativeException e) {
                fail(stage.refusalFor(e).why());
            } catch (Refusal refusal) {
                fail(refusal.why());
            }
        };
        id.verbs
                .reactor()
                .after(
                        Transport.PATIENCE_NANOS,
                        () -> fail(stage.refusal("timed out").why()));
    }

    private void onDialEvent(CmEvent event, Offer offer) throws NativeException, Refusal {
        switch (event.type()) {
            case RDMA_CM_EVENT_ADDR_RESOLVED -> {
                id.checkDevice(device);
                stage = Stage.ROUTE;
                id.resolveRoute();
            }
            case RDMA_CM_EVENT_ROUTE_RESOLVED -> {
                link = new VerbsLink(id);
                stage = Stage.CONNECT;
                id.connect(offer.encode());
            }
            case RDMA_CM_EVENT_ESTABLISHED -> succeed(Answer.decode(event.privateData()));
            case RDMA_CM_EVENT_REJECTED -> {
                if (event.status() == CONSUMER_REJECT) {
                    // Throws with the listener's reason.
                    Answer.decode(event.privateData());
                }
                throw new Refusal(Reason.NO_AGENT, "connect: " + event.describe(id.verbs.cm()));
            }
            case RDMA_CM_EVENT_CONNECT_ERROR -> throw Stage.TRANSITION.refusal(event.describe(id.verbs.cm()));
            default -> throw stage.refusal(event.describe(id.verbs.cm()));
        }
    }

    private void succeed(Answer answer) {
        Transport.Outcome told = requireNonNull(outcome);
        VerbsLink established = requireNonNull(link);
        outcome = null;
        link = null;
        established.established();
        told.linked(established, answer);
    }

    private void fail(Cause why) {
        Transport.Outcome told = outcome;
        if (told == null) {
            return;
        }
        outcome = null;
        if (link != null) {
            link.destroyQueues();
        }
        id.destroy();
        told.failed(why);
    }
}
