package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Rail;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import io.rdmasock.core.wire.Window;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** An offer that has come as a connect request, and the listening end of its handshake. Owned by the reactor. */
final class CmRequest implements LinkRequest {
    private final CmId id;
    private final Offer offer;
    private final Window proposed;
    private final InetAddress local;
    private final InetAddress peer;
    private boolean isAnswered;

    CmRequest(CmId id, byte[] message) throws LinkRefusedException, UnknownHostException {
        this.id = id;
        offer = Offer.decode(message);
        proposed = Window.of(message);
        local = id.localAddress();
        peer = id.peerAddress();
    }

    @Override
    public Offer offer() {
        return offer;
    }

    @Override
    public boolean mayComeFromClient(RdmaOptions options) {
        return peer.equals(offer.addresses().client().getAddress()) || options.railBetween(local, peer) != null;
    }

    @Override
    public void accept(Answer answer, RdmaOptions options, LinkCallback callback) throws LinkRefusedException {
        try {
            new Acceptor(answer, callback).accept(options);
        } catch (Throwable error) {
            throw id.verbs.errors().refusalFor(error);
        }
        isAnswered = true;
    }

    @Override
    public void refuse(Reason reason) {
        if (!isAnswered) {
            isAnswered = true;
            reject(id, reason);
        }
    }

    static void reject(CmId id, Reason reason) {
        try {
            id.reject(Answer.refuse(reason));
        } catch (Throwable error) {
            // Destroying the id rejects the request too, only without the reason.
            InternalErrors.record(error);
        }
        id.destroy();
    }

    private final class Acceptor extends CmHandshake {
        private final Answer answer;

        Acceptor(Answer answer, LinkCallback callback) {
            super(CmRequest.this.id, CmStage.ACCEPT, callback);
            this.answer = answer;
        }

        /** If this throws, the id is still the request's, and the callback is never called. */
        void accept(RdmaOptions options) throws LinkRefusedException {
            boolean isAccepted = false;
            try {
                checkPath(options);
                Rail rail = options.railBetween(local, peer);
                VerbsLink link =
                        openLink(proposed, new LinkPath(rail, options.rails().size() > 1));
                link.useWindow(link.window());
                awaitEvents(Transport.TIMEOUT_NANOS);
                id.setAckTimeout();
                id.accept(link.window().in(answer.encode()));
                isAccepted = true;
            } catch (NativeException e) {
                throw Verbs.refusal(e);
            } finally {
                if (!isAccepted) {
                    abandon();
                }
            }
        }

        private void checkPath(RdmaOptions options) throws NativeException, LinkRefusedException {
            id.checkDevice(options.device());
            if (id.isOnIwarp()) {
                // The port may be open for another rule's sake.
                if (options.iwarpPort() == RdmaOptions.NO_PORT) {
                    throw new LinkRefusedException(FallbackCause.of(Reason.REFUSED_BY_RULE));
                }
                return;
            }
            // On RoCE the connector alone sets the path's MTU, and this port would drop its large packets.
            int own = id.portState().mtu().active();
            if (id.pathMtu() > own) {
                throw new LinkRefusedException(
                        Reason.PATH_MTU,
                        "the client's is " + id.pathMtu() + " bytes, and " + id.port() + " has " + own);
            }
        }

        @Override
        void onEvent(CmEvent event) throws LinkRefusedException {
            if (event.type() != RDMA_CM_EVENT_ESTABLISHED) {
                throw refusal(event.describe());
            }
            succeed(answer);
        }
    }
}
