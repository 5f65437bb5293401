package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_REQUEST;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens links over InfiniBand or RoCE. Offers go to the TCP listener's port in the connection manager's own space. */
public final class VerbsTransport implements Transport {
    private final SetupErrors errors = new SetupErrors();
    private final CmChannel channel;

    public VerbsTransport(Reactor reactor, Quota pinned) throws LinkRefusedException {
        try {
            channel = openChannel(reactor, pinned);
        } catch (Throwable error) {
            throw errors.refusalFor(error);
        }
    }

    private CmChannel openChannel(Reactor reactor, Quota pinned) throws LinkRefusedException {
        // Asked first because the libraries take long to load, and some versions print when they find no device.
        RdmaHost.devices();
        // Links describe their failures with this table. If a full heap broke its loading, it could never be loaded.
        Errno.describe(ENOMEM);
        try {
            return new CmChannel(
                    new Verbs(LibIbverbs.load(), LibRdmacm.load(), reactor, pinned, new ClosingLinks(reactor), errors));
        } catch (UnsatisfiedLinkError e) {
            throw new LinkRefusedException(
                    Reason.NO_RDMA, "libibverbs.so.1 or librdmacm.so.1 can't be loaded; install rdma-core");
        } catch (NativeException e) {
            throw new LinkRefusedException(FallbackCause.of(Reason.NO_RDMA, e));
        }
    }

    @Override
    public void dial(Offer offer, @Nullable Device device, LinkCallback callback) throws LinkRefusedException {
        CmId id = null;
        try {
            if (offer.addresses().server().getAddress().isLoopbackAddress()) {
                throw new LinkRefusedException(
                        Reason.NO_ROUTE, "a loopback address has no RDMA device; use via=shm or via=auto");
            }
            id = createId();
            CmHandshake.dial(id, offer, device, callback);
        } catch (Throwable error) {
            throw destroyAndRefuse(id, error);
        }
    }

    @Override
    public Runnable listen(InetSocketAddress listener, Consumer<LinkRequest> requests) throws LinkRefusedException {
        CmId id = null;
        try {
            id = createId();
            listen(id, listener, requests);
            return id::destroy;
        } catch (Throwable error) {
            throw destroyAndRefuse(id, error);
        }
    }

    private void listen(CmId id, InetSocketAddress listener, Consumer<LinkRequest> requests)
            throws LinkRefusedException {
        id.onEvent(event -> {
            if (event.type() == RDMA_CM_EVENT_CONNECT_REQUEST) {
                onRequest(channel.adopt(event.id()), event, requests);
            }
        });
        try {
            // Java shows a dual-stack wildcard listener as "::", which takes IPv4 requests here too.
            id.listen(listener.getAddress(), listener.getPort());
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        }
    }

    private CmId createId() throws LinkRefusedException {
        try {
            return channel.createId();
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        }
    }

    private LinkRefusedException destroyAndRefuse(@Nullable CmId id, Throwable error) {
        if (id != null) {
            id.destroy();
        }
        return errors.refusalFor(error);
    }

    private void onRequest(CmId id, CmEvent event, Consumer<LinkRequest> requests) {
        Request request = null;
        try {
            Offer offer = Offer.decode(event.privateData());
            if (!id.peerAddress().equals(offer.addresses().client().getAddress())) {
                throw new LinkRefusedException(FallbackCause.of(Reason.WRONG_OWNER));
            }
            request = new Request(id, offer);
            requests.accept(request);
        } catch (UnknownHostException e) {
            reject(id, Reason.WRONG_OWNER);
        } catch (Throwable error) {
            Reason reason = errors.refusalFor(error).why().reason();
            if (request == null) {
                reject(id, reason);
            } else {
                request.refuse(reason);
            }
        }
    }

    private static void reject(CmId id, Reason reason) {
        try {
            id.reject(Answer.refuse(reason));
        } catch (Throwable error) {
            // Destroying the id rejects the request too, only without the reason.
            InternalErrors.record(error);
        }
        id.destroy();
    }

    /** Owned by the reactor. */
    private final class Request implements LinkRequest {
        private final CmId id;
        private final Offer offer;
        private boolean isAnswered;

        Request(CmId id, Offer offer) {
            this.id = id;
            this.offer = offer;
        }

        @Override
        public Offer offer() {
            return offer;
        }

        @Override
        public void accept(Answer answer, @Nullable Device device, LinkCallback callback) throws LinkRefusedException {
            try {
                CmHandshake.accept(id, answer, device, callback);
            } catch (Throwable error) {
                throw errors.refusalFor(error);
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
    }
}
