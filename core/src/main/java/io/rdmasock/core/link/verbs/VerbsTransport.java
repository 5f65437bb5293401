package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.LibRdmacm;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.OfferTaker;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.util.List;

/**
 * Opens links over InfiniBand, RoCE or iWARP. Offers go to the TCP listener's port in the connection manager's own
 * space. iWARP has no such space, and so needs a port of its own.
 */
public final class VerbsTransport implements Transport {
    private final CmChannel channel;
    private final LocalNetworks networks;
    private final CmListeners listeners;
    private final DiscoveryServer discovery;
    private final RailBalancer balancer;

    VerbsTransport(CmChannel channel) {
        this.channel = channel;
        networks = new LocalNetworks(channel);
        listeners = new CmListeners(channel, networks);
        discovery = new DiscoveryServer(channel.verbs.reactor(), networks);
        balancer = new RailBalancer(channel.verbs.reactor());
    }

    public static VerbsTransport open(Reactor reactor, Quota pinned, Settings settings) throws LinkRefusedException {
        SetupErrors errors = new SetupErrors();
        try {
            return new VerbsTransport(openChannel(reactor, pinned, settings));
        } catch (Throwable error) {
            throw errors.refusalFor(error);
        }
    }

    private static CmChannel openChannel(Reactor reactor, Quota pinned, Settings settings) throws LinkRefusedException {
        // Asked first because the libraries take long to load, and some versions print when they find no device.
        RdmaHost.devices();
        // Links describe their failures with this table. If a full heap broke its loading, it could never be loaded.
        Errno.describe(ENOMEM);
        try {
            return new CmChannel(Verbs.of(LibIbverbs.load(), LibRdmacm.load(), reactor, pinned, settings));
        } catch (UnsatisfiedLinkError e) {
            throw new LinkRefusedException(
                    Reason.NO_RDMA, "libibverbs.so.1 or librdmacm.so.1 can't be loaded; install rdma-core");
        } catch (NativeException e) {
            throw new LinkRefusedException(FallbackCause.of(Reason.NO_RDMA, e));
        }
    }

    @Override
    public void dial(Offer offer, RdmaOptions options, TcpPath tcp, LinkCallback callback) throws LinkRefusedException {
        if (offer.addresses().server().getAddress().isLoopbackAddress()) {
            throw new LinkRefusedException(
                    Reason.NO_ROUTE, "a loopback address has no RDMA device; use via=shm or via=auto");
        }
        new RdmaDial(channel, balancer, networks, offer, options, tcp, callback).start();
    }

    @Override
    public Runnable listen(InetSocketAddress listener, List<RdmaOptions> options, OfferTaker taker) {
        Runnable stopOffers = listeners.add(listener, options, taker::answer);
        try {
            Runnable stopAnswers = discovery.add(listener, options, taker);
            return () -> {
                stopOffers.run();
                stopAnswers.run();
            };
        } catch (Throwable error) {
            stopOffers.run();
            throw error;
        }
    }
}
