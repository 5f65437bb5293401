package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ESTABLISHED;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import io.rdmasock.core.wire.Window;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;

/** An offer that has come as a connect request, and the listening end of its handshake. Owned by the reactor. */
final class CmRequest implements LinkRequest {
    private final CmId id;
    private final LocalNetworks networks;
    private final Offer offer;
    private final Window proposed;
    private final InetAddress local;
    private final InetAddress peer;
    private boolean isAnswered;

    CmRequest(CmId id, LocalNetworks networks, byte[] message) throws LinkRefusedException, UnknownHostException {
        this.id = id;
        this.networks = networks;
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
        return peer.equals(offer.addresses().client().getAddress())
                || options.allowsAnyNetwork()
                || options.railBetween(local, peer) != null;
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
        sendRejection(id, reason);
        id.destroy();
    }

    private static void sendRejection(CmId id, Reason reason) {
        try {
            id.reject(Answer.refuse(reason));
        } catch (Throwable error) {
            // Destroying the id rejects the request too, only without the reason.
            InternalErrors.record(error);
        }
    }

    private LinkPath pathUnder(RdmaOptions options) {
        if (!options.allowsAnyNetwork()) {
            return new LinkPath(
                    options.railBetween(local, peer), options.rails().size() > 1);
        }
        // An interface's address of the other family is no other rail.
        long rails = networks.withDevices().stream()
                .filter(each -> each.address() instanceof Inet4Address == local instanceof Inet4Address)
                .count();
        return new LinkPath(networks.railOf(local), rails > 1);
    }

    private final class Acceptor extends CmHandshake {
        private final Answer answer;

        /** Set while the answer is being sent, or has been. Cleared by the set-up thread if that fails. */
        private volatile boolean isAccepting;

        Acceptor(Answer answer, LinkCallback callback) {
            super(CmRequest.this.id, CmStage.ACCEPT, callback);
            this.answer = answer;
        }

        /** If this throws, the id is still the request's, and the callback is never called. */
        void accept(RdmaOptions options) throws LinkRefusedException {
            try {
                id.checkDevice(options.device());
            } catch (NativeException e) {
                throw Verbs.refusal(e);
            }
            // The port may be open for another rule's sake.
            if (id.isOnIwarp() && options.iwarpPort() == RdmaOptions.NO_PORT) {
                throw new LinkRefusedException(FallbackCause.of(Reason.REFUSED_BY_RULE));
            }
            LinkPath path = pathUnder(options);
            try {
                awaitEvents(Transport.TIMEOUT_NANOS);
                openLink(this::checkedWindow, path, this::startAnswer);
            } catch (Throwable error) {
                fail(error);
            }
        }

        private Window checkedWindow(PortState port) throws NativeException, LinkRefusedException {
            // On RoCE the connector alone sets the path's MTU, and this port would drop its large packets.
            int own = port.mtu().active();
            if (!id.isOnIwarp() && id.pathMtu() > own) {
                throw new LinkRefusedException(
                        Reason.PATH_MTU,
                        "the client's is " + id.pathMtu() + " bytes, and " + id.port() + " has " + own);
            }
            return proposed;
        }

        private void startAnswer() throws NativeException, LinkRefusedException {
            link().useWindow(link().window());
            id.setAckTimeout();
            byte[] message = link().window().in(answer.encode());
            isAccepting = true;
            inBackground(() -> sendAnswer(message), () -> {});
        }

        /** For a set-up thread. */
        private void sendAnswer(byte[] message) throws LinkRefusedException {
            try {
                id.accept(message);
            } catch (NativeException e) {
                isAccepting = false;
                throw Verbs.refusal(e);
            }
        }

        @Override
        void tellPeer(Reason reason) {
            if (!isAccepting) {
                sendRejection(id, reason);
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
