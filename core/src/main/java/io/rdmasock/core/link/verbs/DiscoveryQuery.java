package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ECONNREFUSED;
import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.RandomBytes;
import io.rdmasock.bindings.libc.UdpSocket;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Discovery;
import io.rdmasock.core.wire.LinkRefusedException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Asks a server for its RDMA addresses, from and to the addresses of a TCP connection. No answer is kept, so none goes stale.
 * It has exactly one outcome. Owned by the reactor.
 */
final class DiscoveryQuery {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
    private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(500);
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** Neither method throws anything. */
    interface Outcome {
        void discovered(List<NetdevAddress> addresses);

        void failed(FallbackCause why);
    }

    private final Verbs verbs;
    private final InetAddress source;
    private final InetSocketAddress server;
    private final Outcome outcome;
    private final Discovery query;
    private final Timer timer = new Timer(this::ask);
    private final Runnable onReadable = this::receive;
    private final long deadline = Clock.now() + TIMEOUT_NANOS;
    private final UdpSocket socket;
    private long pauseNanos = FIRST_PAUSE_NANOS;
    private boolean isOver;

    /** If this throws, there is no outcome. */
    static void start(Verbs verbs, AddressPair connection, int port, Outcome outcome) throws NativeException {
        new DiscoveryQuery(verbs, connection, port, outcome).begin();
    }

    private DiscoveryQuery(Verbs verbs, AddressPair connection, int port, Outcome outcome) throws NativeException {
        this.verbs = verbs;
        this.outcome = outcome;
        source = connection.client().getAddress();
        server = new InetSocketAddress(connection.server().getAddress(), port);
        query = new Discovery(connection, RandomBytes.nextLong());
        socket = new UdpSocket(source, 0);
    }

    private void begin() {
        try {
            socket.connect(server);
            verbs.reactor().watch(socket.fd(), POLLIN, onReadable);
            ask();
        } catch (Throwable error) {
            fail(error);
        }
    }

    private void ask() {
        try {
            long now = Clock.now();
            if (now >= deadline) {
                throw refusal(
                        Reason.NO_DISCOVERY,
                        "timed out; a firewall may drop UDP there, another process may have that port, or NAT may hide"
                                + " this host from the server");
            }
            verbs.reactor().schedule(timer, Math.min(deadline, now + pauseNanos));
            pauseNanos = Math.min(MAX_PAUSE_NANOS, 2 * pauseNanos);
            socket.send(query.query(), source, server);
        } catch (Throwable error) {
            fail(error);
        }
    }

    private void receive() {
        try {
            // One more byte shows a datagram that is too long.
            UdpSocket.Datagram datagram = socket.receive(Discovery.QUERY_BYTES + 1);
            List<NetdevAddress> addresses = datagram == null ? null : query.addressesIn(datagram.bytes());
            if (addresses != null && end()) {
                outcome.discovered(addresses);
            }
        } catch (Throwable error) {
            fail(error);
        }
    }

    private void fail(Throwable error) {
        FallbackCause why = verbs.errors().refusalFor(explained(error)).why();
        if (end()) {
            outcome.failed(why);
        }
    }

    private Throwable explained(Throwable error) {
        try {
            if (!(error instanceof NativeException failure)) {
                return error;
            }
            return failure.errno() == ECONNREFUSED
                    ? refusal(
                            Reason.NO_AGENT,
                            "it is closed; the server needs RDMA, and a bind rule with the same discovery-port")
                    : refusal(Reason.NO_DISCOVERY, failure.getMessage() + "; a firewall may block UDP there");
        } catch (Throwable second) {
            return second;
        }
    }

    private LinkRefusedException refusal(Reason reason, String what) {
        return new LinkRefusedException(reason, "asking the discovery-port " + AddressPair.text(server) + ": " + what);
    }

    /** Returns false if it has ended already. */
    private boolean end() {
        if (isOver) {
            return false;
        }
        isOver = true;
        try {
            verbs.reactor().cancel(timer);
            verbs.reactor().unwatch(socket.fd());
            socket.close();
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        return true;
    }
}
