package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.UdpSocket;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.OfferTaker;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Discovery;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Answers clients' {@link Discovery} queries, at the discovery port of each TCP listener's address. It says nothing to anyone
 * else. Owned by the reactor.
 */
final class DiscoveryServer {
    private record TcpListener(InetSocketAddress address, List<RdmaOptions> options, OfferTaker taker) {}

    private final Reactor reactor;
    private final LocalNetworks networks;
    private final List<TcpListener> tcpListeners = new ArrayList<>();
    private final Map<InetSocketAddress, Port> ports = new HashMap<>();
    private final Timer reviewTimer = new Timer(this::review);

    DiscoveryServer(Reactor reactor, LocalNetworks networks) {
        this.reactor = reactor;
        this.networks = networks;
    }

    /** Returns the action that stops answering for this listener. */
    Runnable add(InetSocketAddress address, List<RdmaOptions> options, OfferTaker taker) {
        TcpListener listener = new TcpListener(address, options, taker);
        Runnable remove = () -> {
            tcpListeners.remove(listener);
            reactor.schedule(reviewTimer, 0);
        };
        tcpListeners.add(listener);
        reactor.schedule(reviewTimer, 0);
        return remove;
    }

    private void review() {
        Set<InetSocketAddress> wanted = wantedAddresses();
        for (InetSocketAddress address : List.copyOf(ports.keySet())) {
            if (!wanted.contains(address)) {
                requireNonNull(ports.remove(address)).close();
            }
        }
        for (InetSocketAddress address : wanted) {
            if (!ports.containsKey(address)) {
                open(address);
            }
        }
    }

    private Set<InetSocketAddress> wantedAddresses() {
        Set<InetSocketAddress> wanted = new HashSet<>();
        for (TcpListener listener : tcpListeners) {
            for (RdmaOptions options : listener.options()) {
                if (options.discovers()) {
                    wanted.add(new InetSocketAddress(listener.address().getAddress(), options.discoveryPort()));
                }
            }
        }
        for (InetSocketAddress wide : List.copyOf(wanted)) {
            wanted.removeIf(other -> !other.equals(wide) && covers(wide, other));
        }
        return wanted;
    }

    private static boolean covers(InetSocketAddress wide, InetSocketAddress other) {
        return wide.getPort() == other.getPort()
                && wide.getAddress().isAnyLocalAddress()
                && (wide.getAddress() instanceof Inet6Address || other.getAddress() instanceof Inet4Address);
    }

    private void open(InetSocketAddress address) {
        try {
            Port port = new Port(address);
            try {
                ports.put(address, port);
                port.watch();
            } catch (Throwable error) {
                ports.remove(address);
                port.close();
                throw error;
            }
        } catch (NativeException e) {
            // Another process may have the port only for a moment, as when a server is restarted without a gap.
            reactor.schedule(reviewTimer, Clock.now() + Transport.ADDRESS_RETRY_NANOS);
            Log.once(
                    "discovery-port",
                    "clients can't ask for RDMA addresses at " + AddressPair.text(address) + " until it is free: "
                            + e.getMessage()
                            + "; each process needs a discovery-port that nothing else uses, from 1024 up");
        }
    }

    private final class Port {
        private final int number;
        private final Runnable onReadable = this::answerOne;
        private final Runnable onFresh = this::resume;
        private final UdpSocket socket;
        private boolean isClosed;

        Port(InetSocketAddress address) throws NativeException {
            number = address.getPort();
            socket = new UdpSocket(address.getAddress(), number);
        }

        void watch() {
            reactor.watch(socket.fd(), POLLIN, onReadable);
        }

        private void resume() {
            if (!isClosed) {
                watch();
            }
        }

        private void answerOne() {
            if (!networks.isFresh()) {
                // Queries wait in the socket meanwhile.
                networks.whenFresh(onFresh);
                reactor.unwatch(socket.fd());
                return;
            }
            try {
                UdpSocket.Datagram datagram = socket.receive(Discovery.QUERY_BYTES);
                if (datagram != null) {
                    answer(datagram);
                }
            } catch (IOException lost) {
                // The client repeats its query.
            }
        }

        private void answer(UdpSocket.Datagram datagram) throws NativeException {
            Discovery query = Discovery.ofQuery(datagram.bytes());
            if (query == null
                    || !query.connection()
                            .client()
                            .getAddress()
                            .equals(datagram.sender().getAddress())) {
                return;
            }
            for (TcpListener listener : tcpListeners) {
                RdmaOptions options = listener.taker().optionsOf(query.connection());
                if (options != null && options.discoveryPort() == number) {
                    List<NetdevAddress> own = new ArrayList<>(networks.withDevices());
                    own.removeIf(each -> !options.takesOffersAt(each.address()));
                    // The client takes an answer only from the address that it asked.
                    socket.send(query.answer(own), query.connection().server().getAddress(), datagram.sender());
                    return;
                }
            }
        }

        void close() {
            isClosed = true;
            reactor.unwatch(socket.fd());
            socket.close();
        }
    }
}
