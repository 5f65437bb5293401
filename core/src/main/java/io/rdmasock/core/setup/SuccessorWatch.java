package io.rdmasock.core.setup;

import io.rdmasock.bindings.libc.TcpOwners;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.PendingHandshake;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.loop.UnixAcceptor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * Tells a server that has closed its TCP listener when another listener has taken the address. The successor sends its
 * IP address, as 4 or 16 bytes, to an abstract Unix socket. It is believed, because its listener may be closed
 * by then too, and a false one only keeps connections on TCP. Owned by the reactor.
 */
final class SuccessorWatch {
    private final Reactor reactor;
    private final InetSocketAddress address;
    private final Runnable onSuccessor;
    private final Timer timer = new Timer(this::review);

    private @Nullable Runnable closer;
    private boolean isStopped;

    SuccessorWatch(Reactor reactor, InetSocketAddress address, Runnable onSuccessor) {
        this.reactor = reactor;
        this.address = address;
        this.onSuccessor = onSuccessor;
    }

    /** It names only the port, since either listener may have the wildcard address. No release may change it. */
    private static String socketName(InetSocketAddress listener) {
        return "rdma-sock/draining/" + listener.getPort();
    }

    /** Tells the server that drains at this new listener's port, if there is one. */
    static void announce(InetSocketAddress listener) {
        try (UnixConnection socket = UnixConnection.connect(socketName(listener))) {
            if (socket != null) {
                socket.send(listener.getAddress().getAddress(), UnixConnection.NO_FD);
            }
        } catch (IOException unreachable) {
            // The other server then keeps the offers until its connections have ended.
        }
    }

    /** The review finds a successor that came first. It waits, because the old listener closes after the agent hears of it. */
    void start() {
        reactor.schedule(timer, Clock.now() + Transport.ADDRESS_RETRY_NANOS);
        UnixListener socket = null;
        try {
            socket = new UnixListener(socketName(address));
            closer = UnixAcceptor.open(reactor, socket, Announcement::new);
        } catch (IOException taken) {
            // Another server drains at this port, so only the reviews can tell.
        } finally {
            if (socket != null && closer == null) {
                reactor.unwatch(socket.fd());
                socket.close();
            }
        }
    }

    private void review() {
        if (hasTcpListener()) {
            onSuccessor.run();
        } else if (closer == null) {
            start();
        }
    }

    private boolean hasTcpListener() {
        try {
            return TcpOwners.ofListener(address) != TcpOwners.NOBODY;
        } catch (IOException unknown) {
            return false;
        }
    }

    void stop() {
        isStopped = true;
        reactor.cancel(timer);
        Runnable last = closer;
        closer = null;
        if (last != null) {
            last.run();
        }
    }

    private final class Announcement implements PendingHandshake.Step {
        private final UnixConnection sender;

        Announcement(UnixConnection sender) {
            this.sender = sender;
        }

        @Override
        public void received(UnixConnection.Message message) throws IOException {
            InetAddress next = InetAddress.getByAddress(message.bytes());
            InetAddress own = address.getAddress();
            if (!isStopped && (next.equals(own) || next.isAnyLocalAddress() || own.isAnyLocalAddress())) {
                onSuccessor.run();
            }
            sender.close();
        }

        @Override
        public void failed(FallbackCause why) {}
    }
}
