package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.EADDRINUSE;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_ADDR_CHANGE;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_CONNECT_REQUEST;
import static io.rdmasock.bindings.verbs.VerbsConstants.RDMA_CM_EVENT_DEVICE_REMOVAL;
import static io.rdmasock.core.config.RdmaOptions.NO_PORT;
import static io.rdmasock.core.config.RdmaOptions.NO_TOS;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Backoff;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a listening id at every RDMA address and port that the process's TCP listeners need. Several of those can need
 * the same one, on a rail or at an iWARP port, so each offer goes to the listener that it names. Owned by the reactor.
 */
final class CmListeners {
    /** @param options those of the rules that may decide about the listener's connections */
    private record TcpListener(InetSocketAddress address, List<RdmaOptions> options, Consumer<LinkRequest> requests) {}

    /** Only an iWARP listener chooses the type of service. On RoCE and InfiniBand it follows the request. */
    private record Wanted(boolean isIwarp, int tos) {}

    private static final Wanted USUAL = new Wanted(false, NO_TOS);

    private final CmChannel channel;
    private final LocalNetworks networks;
    private final List<TcpListener> tcpListeners = new ArrayList<>();
    private final Map<InetSocketAddress, CmId> ids = new HashMap<>();
    private final Map<InetSocketAddress, Integer> tosOfIds = new HashMap<>();
    private final Timer reviewTimer = new Timer(this::review);
    private final Backoff backoff = new Backoff();

    /** Set during a review if devices, addresses or ports that are missing now may come later. */
    private boolean reviewsAgain;

    /** Set during a review if another server has a port, which it may give up at any moment. */
    private boolean isPortTaken;

    CmListeners(CmChannel channel, LocalNetworks networks) {
        this.channel = channel;
        this.networks = networks;
    }

    /** Returns the action that stops taking this listener's offers. */
    Runnable add(InetSocketAddress address, List<RdmaOptions> options, Consumer<LinkRequest> requests) {
        TcpListener listener = new TcpListener(address, options, requests);
        Runnable remove = () -> {
            tcpListeners.remove(listener);
            reviewSoon();
        };
        tcpListeners.add(listener);
        reviewSoon();
        return remove;
    }

    private void reviewSoon() {
        backoff.reset();
        channel.verbs.reactor().schedule(reviewTimer, 0);
    }

    private void review() {
        reviewsAgain = false;
        isPortTaken = false;
        Map<InetSocketAddress, Wanted> wanted = new HashMap<>();
        for (TcpListener listener : tcpListeners) {
            addWanted(listener, wanted);
        }
        for (InetSocketAddress address : List.copyOf(ids.keySet())) {
            Wanted how = wanted.get(address);
            if (how == null || how.tos() != tosOfIds.getOrDefault(address, NO_TOS)) {
                close(address);
                // The id is destroyed on another thread, so its port is free only at a later review.
                reviewsAgain |= wanted.remove(address) != null;
            }
        }
        wanted.forEach((address, how) -> {
            if (!ids.containsKey(address)) {
                open(address, how);
            }
        });
        if (reviewsAgain) {
            backoff.failed(Clock.now());
            channel.verbs
                    .reactor()
                    .schedule(
                            reviewTimer,
                            isPortTaken ? backoff.untilAtMost(Transport.ADDRESS_RETRY_NANOS) : backoff.until());
        }
    }

    private void addWanted(TcpListener listener, Map<InetSocketAddress, Wanted> wanted) {
        InetSocketAddress tcp = listener.address();
        // A wildcard id listens on every device, and an iWARP card would take the port's TCP traffic for itself.
        if (tcp.getAddress().isAnyLocalAddress() && !RdmaHost.hasIwarpDevice()) {
            wanted.put(tcp, USUAL);
            return;
        }
        for (InetAddress address : addressesFor(listener)) {
            InetSocketAddress usual = new InetSocketAddress(address, tcp.getPort());
            LocalNetworks.Kind kind = ids.containsKey(usual) && !ids.get(usual).isOnIwarp()
                    ? LocalNetworks.Kind.INFINIBAND_OR_ROCE
                    : networks.kindOf(address);
            switch (kind) {
                case INFINIBAND_OR_ROCE -> wanted.put(usual, USUAL);
                case IWARP -> addIwarpPorts(listener, address, wanted);
                case NO_DEVICE -> reviewsAgain = true;
            }
        }
    }

    private Set<InetAddress> addressesFor(TcpListener listener) {
        InetAddress tcp = listener.address().getAddress();
        Set<InetAddress> addresses = new LinkedHashSet<>();
        if (!tcp.isAnyLocalAddress()) {
            addresses.add(tcp);
            if (listener.options().stream().allMatch(options -> options.rails().isEmpty())) {
                return addresses;
            }
        }
        reviewsAgain = true;
        for (NetdevAddress each : networks.addresses()) {
            InetAddress local = each.address();
            // Java shows a dual-stack wildcard listener as "::".
            boolean takesTcp =
                    tcp.isAnyLocalAddress() && (local instanceof Inet4Address || !(tcp instanceof Inet4Address));
            if (takesTcp || listener.options().stream().anyMatch(options -> options.isOnRail(local))) {
                addresses.add(local);
            }
        }
        return addresses;
    }

    private void addIwarpPorts(TcpListener listener, InetAddress address, Map<InetSocketAddress, Wanted> wanted) {
        for (RdmaOptions options : listener.options()) {
            int port = options.iwarpPort();
            if (tcpListeners.stream().anyMatch(any -> any.address().getPort() == port)) {
                Log.once("iwarp-port", "iwarp-port=" + port + " is a port of the application's; choose a free one");
            } else if (port != NO_PORT) {
                wanted.putIfAbsent(new InetSocketAddress(address, port), new Wanted(true, options.tos()));
            }
        }
    }

    private void open(InetSocketAddress address, Wanted how) {
        CmId id = null;
        boolean isListening = false;
        try {
            id = channel.createId();
            id.onEvent(event -> onEvent(address, event));
            id.bind(address.getAddress(), address.getPort());
            // The device behind the address can have changed since it was asked for.
            if (id.isOnIwarp() == how.isIwarp()) {
                id.setTos(how.tos());
                id.listen();
                tosOfIds.put(address, how.tos());
                ids.put(address, id);
                isListening = true;
            }
        } catch (NativeException e) {
            // Another process may have the port only for a moment, as when a server is restarted without a gap.
            isPortTaken |= e.errno() == EADDRINUSE;
            if (how.isIwarp()) {
                Log.once(
                        "iwarp-port",
                        "no offers are taken at " + AddressPair.text(address) + ": " + e.getMessage()
                                + "; each process needs an iwarp-port that nothing else uses");
            }
        } finally {
            reviewsAgain |= !isListening;
            if (id != null && !isListening) {
                id.destroy();
            }
        }
    }

    private void close(InetSocketAddress address) {
        tosOfIds.remove(address);
        CmId id = ids.remove(address);
        if (id != null) {
            id.destroy();
        }
    }

    private void onEvent(InetSocketAddress address, CmEvent event) {
        if (event.type() == RDMA_CM_EVENT_CONNECT_REQUEST) {
            onRequest(channel.adopt(event.id(), true), event);
        } else if (event.type() == RDMA_CM_EVENT_DEVICE_REMOVAL || event.type() == RDMA_CM_EVENT_ADDR_CHANGE) {
            // The kernel renews only wildcard ids.
            close(address);
            reviewSoon();
        }
    }

    private void onRequest(CmId id, CmEvent event) {
        CmRequest request = null;
        try {
            request = new CmRequest(id, event.privateData());
            TcpListener listener = listenerFor(request.offer().addresses().server());
            if (listener == null) {
                request.refuse(Reason.UNKNOWN_CONNECTION);
            } else {
                listener.requests().accept(request);
            }
        } catch (Throwable error) {
            Reason reason = channel.verbs.errors().refusalFor(error).why().reason();
            if (request == null) {
                CmRequest.reject(id, reason);
            } else {
                request.refuse(reason);
            }
        }
    }

    private @Nullable TcpListener listenerFor(InetSocketAddress server) {
        TcpListener wildcard = null;
        for (TcpListener listener : tcpListeners) {
            InetSocketAddress address = listener.address();
            if (address.equals(server)) {
                return listener;
            }
            if (address.getPort() == server.getPort() && address.getAddress().isAnyLocalAddress()) {
                wildcard = listener;
            }
        }
        return wildcard;
    }
}
