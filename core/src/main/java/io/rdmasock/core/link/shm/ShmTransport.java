package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.TcpOwners;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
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

/** Opens links between processes that share a network namespace. The handshake runs on an abstract Unix socket. */
public final class ShmTransport implements Transport {
    private static final String WILDCARD = "*";

    private final Reactor reactor;
    private final Quota rendezvousQuota;
    private final SetupErrors errors = new SetupErrors();

    /** Owned by the reactor. */
    private boolean isWarmedUp;

    /** @param rendezvousQuota the bytes of rendezvous buffer that this process grants to its peers */
    public ShmTransport(Reactor reactor, Quota rendezvousQuota) {
        this.reactor = reactor;
        this.rendezvousQuota = rendezvousQuota;
    }

    /** The name of the Unix socket for a TCP listener. It is part of the protocol, so no release may change it. */
    static String name(InetAddress address, int port) {
        String host = address.getHostAddress();
        int zone = host.indexOf('%');
        return name(address.isAnyLocalAddress() ? WILDCARD : zone < 0 ? host : host.substring(0, zone), port);
    }

    private static String name(String host, int port) {
        return "rdma-sock/" + host + "/" + port;
    }

    @Override
    public Runnable listen(InetSocketAddress listener, List<RdmaOptions> options, Consumer<LinkRequest> requests)
            throws LinkRefusedException {
        UnixListener socket = null;
        try {
            warmUpOnce();
            // Finds out now that sock_diag works. Until that is known, an offer for a socket that does not exist costs
            // a slow search of /proc/net/tcp.
            TcpOwners.ofListener(listener);
            socket = new UnixListener(name(listener.getAddress(), listener.getPort()));
            return UnixAcceptor.open(
                    reactor, socket, accepted -> new ShmAcceptHandler(accepted, rendezvousQuota, errors, requests));
        } catch (Throwable error) {
            if (socket != null) {
                reactor.unwatch(socket.fd());
                socket.close();
            }
            throw errors.refusalFor(error);
        }
    }

    @Override
    public void dial(Offer offer, RdmaOptions options, TcpPath tcp, LinkCallback callback) throws LinkRefusedException {
        UnixConnection socket = null;
        try {
            socket = connect(offer.addresses().server());
            checkPeer(socket, true, offer.addresses());
            warmUpOnce();
            socket.send(offer.encode(), UnixConnection.NO_FD);
            PendingHandshake.await(reactor, socket, new ShmDialHandler(socket, rendezvousQuota, errors, callback));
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

    /** Throws unless the Unix socket's peer is the user who holds the other end of the TCP connection. */
    static void checkPeer(UnixConnection socket, boolean isConnector, AddressPair addresses)
            throws IOException, LinkRefusedException {
        if (isConnector) {
            checkListener(socket.peerUid(), addresses);
        } else {
            checkOwner(socket.peerUid(), TcpOwners.ofConnection(addresses.client(), addresses.server()));
        }
    }

    /** Anyone can take an abstract name, so its holder has to be the user who holds the server's end. */
    private static void checkListener(int uid, AddressPair addresses) throws IOException, LinkRefusedException {
        int owner = TcpOwners.ofConnection(addresses.server(), addresses.client());
        if (owner == TcpOwners.NOBODY) {
            owner = TcpOwners.ofListener(addresses.server());
        }
        checkOwner(uid, owner);
    }

    static void checkOwner(int uid, int owner) throws LinkRefusedException {
        if (owner == TcpOwners.NOBODY) {
            throw new LinkRefusedException(FallbackCause.of(Reason.UNKNOWN_CONNECTION));
        }
        if (owner != uid) {
            throw new LinkRefusedException(Reason.WRONG_OWNER, "user " + uid + " speaks for a socket of user " + owner);
        }
    }
}
