package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.OfferTaker;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.PendingHandshake;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.UnixAcceptor;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Opens links between processes on one host. The handshake runs on an abstract Unix socket within a network namespace,
 * and on a socket file between containers.
 */
public final class ShmTransport implements Transport {
    private static final String WILDCARD = "*";

    private final Reactor reactor;
    private final @Nullable ShmFolder folder;
    private final SetupErrors errors = new SetupErrors();

    /** Owned by the reactor. */
    private boolean isWarmedUp;

    public ShmTransport(Reactor reactor, @Nullable ShmFolder folder) {
        this.folder = folder;
        this.reactor = reactor;
    }

    /** The name of the Unix socket for a TCP listener. It is part of the protocol, so no release may change it. */
    static String name(InetAddress address, int port) {
        return name(address.isAnyLocalAddress() ? WILDCARD : hostOf(address), port);
    }

    static String hostOf(InetAddress address) {
        String host = address.getHostAddress();
        int zone = host.indexOf('%');
        return zone < 0 ? host : host.substring(0, zone);
    }

    private static String name(String host, int port) {
        return "rdma-sock/" + host + "/" + port;
    }

    @Override
    public Runnable listen(InetSocketAddress listener, List<RdmaOptions> options, OfferTaker taker)
            throws LinkRefusedException {
        UnixListener socket = null;
        try {
            warmUpOnce();
            socket = new UnixListener(name(listener.getAddress(), listener.getPort()));
            Runnable closer = UnixAcceptor.open(reactor, socket, handlers(PeerCheck.CLIENTS_OWNER, taker::answer));
            if (folder == null) {
                return closer;
            }
            FolderListener files =
                    new FolderListener(reactor, folder, listener, handlers(PeerCheck.CLIENT_IN_FOLDER, taker::answer));
            Runnable both = () -> {
                closer.run();
                files.close();
            };
            files.start();
            return both;
        } catch (Throwable error) {
            if (socket != null) {
                reactor.unwatch(socket.fd());
                socket.close();
            }
            throw errors.refusalFor(error);
        }
    }

    private Function<UnixConnection, PendingHandshake.Step> handlers(PeerCheck check, Consumer<LinkRequest> requests) {
        return accepted -> new ShmAcceptHandler(accepted, check, errors, requests);
    }

    @Override
    public void dial(Offer offer, RdmaOptions options, TcpPath tcp, LinkCallback callback) throws LinkRefusedException {
        UnixConnection socket = null;
        try {
            AddressPair addresses = offer.addresses();
            ShmFolder meeting = addresses.onOneHost() ? null : folder;
            socket = meeting == null ? connect(addresses.server()) : meeting.connect(addresses.server());
            PeerCheck check = meeting == null ? PeerCheck.SERVERS_OWNER : PeerCheck.SERVER_IN_FOLDER;
            check.make(socket, addresses);
            warmUpOnce();
            socket.send(offer.encode(), UnixConnection.NO_FD);
            PendingHandshake.await(reactor, socket, new ShmDialHandler(socket, check, errors, callback));
        } catch (Throwable error) {
            if (socket != null) {
                reactor.unwatch(socket.fd());
                socket.close();
            }
            throw errors.refusalFor(error);
        }
    }

    private void warmUpOnce() throws NativeException {
        if (!isWarmedUp) {
            ShmWarmUp.runDataPath();
            isWarmedUp = true;
        }
    }

    private static UnixConnection connect(InetSocketAddress server) throws IOException, LinkRefusedException {
        for (String name : List.of(name(server.getAddress(), server.getPort()), name(WILDCARD, server.getPort()))) {
            UnixConnection socket = UnixConnection.connect(name);
            if (socket != null) {
                return socket;
            }
        }
        throw new LinkRefusedException(FallbackCause.of(Reason.NO_AGENT));
    }
}
