package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.VerbsConstants.RDMA_CM_EVENT_CONNECT_REQUEST;

import io.rdmasock.bindings.LibIbverbs;
import io.rdmasock.bindings.LibRdmacm;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.core.config.Device;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Quota;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Opens links over InfiniBand or RoCE. Offers go to the TCP listener's port in the connection manager's own space. */
public final class VerbsTransport implements Transport {
    private final CmChannel channel;

    public VerbsTransport(Reactor reactor, Quota pinned) throws Refusal {
        // Asked first because the libraries take long to load, and some versions print when they find no device.
        RdmaHost.devices();
        try {
            channel = new CmChannel(new Verbs(LibIbverbs.load(), LibRdmacm.load(), reactor, pinned));
        } catch (UnsatisfiedLinkError e) {
            throw new Refusal(Reason.NO_RDMA, "libibverbs.so.1 or librdmacm.so.1 can't be loaded; install rdma-core");
        } catch (NativeException e) {
            throw new Refusal(Cause.of(Reason.NO_RDMA, e));
        }
    }

    @Override
    public void dial(Offer offer, @Nullable Device device, Outcome outcome) throws Refusal {
        if (offer.ends().server().getAddress().isLoopbackAddress()) {
            throw new Refusal(Reason.NO_ROUTE, "a loopback address has no RDMA device; use via=shm or via=auto");
        }
        try {
            Setup.dial(channel.createId(), offer, device, outcome);
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        }
    }

    @Override
    public Runnable listen(InetSocketAddress listener, Consumer<Call> calls) throws Refusal {
        // Java shows a dual-stack wildcard listener as "::", which takes IPv4 requests here too.
        try {
            CmId id = channel.createId();
            try {
                id.listen(listener.getAddress(), listener.getPort());
            } catch (NativeException e) {
                id.destroy();
                throw e;
            }
            id.handler = event -> {
                if (event.type() == RDMA_CM_EVENT_CONNECT_REQUEST) {
                    onRequest(channel.adopt(event.id()), event.privateData(), calls);
                }
            };
            return id::destroy;
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        }
    }

    private static void onRequest(CmId id, byte[] privateData, Consumer<Call> calls) {
        try {
            Offer offer = Offer.decode(privateData);
            if (id.peerAddress().equals(offer.ends().client().getAddress())) {
                calls.accept(new VerbsCall(id, offer));
            } else {
                reject(id, Reason.WRONG_OWNER);
            }
        } catch (Refusal refusal) {
            reject(id, refusal.why().reason());
        } catch (UnknownHostException e) {
            reject(id, Reason.WRONG_OWNER);
        }
    }

    private static void reject(CmId id, Reason reason) {
        id.reject(Answer.refuse(reason));
        id.destroy();
    }

    private record VerbsCall(CmId id, Offer offer) implements Call {
        @Override
        public void accept(Answer answer, @Nullable Device device, Outcome outcome) throws Refusal {
            Setup.accept(id, answer, device, outcome);
        }

        @Override
        public void refuse(Reason reason) {
            reject(id, reason);
        }
    }
}
