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
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import java.net.Inet4Address;
import java.net.Inet6Address;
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
    private final Runnable onFreshAddresses = this::addressesListed;
    private final Backoff backoff = new Backoff();

    /** Set during a review if devices, addresses or ports that are missing now may come later. */
    private boolean reviewsAgain;

    /** Set during a review if another server has a port, which it may give up at any moment. */
    private boolean isPortTaken;

    private boolean awaitsAddresses;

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
            reviewLater();
        }
    }

    private void reviewLater() {
        backoff.failed(Clock.now());
        channel.verbs
                .reactor()
                .schedule(
                        reviewTimer,
                        isPortTaken ? backoff.untilAtMost(Transport.ADDRESS_RETRY_NANOS) : backoff.until());
    }

    private void addressesListed() {
        awaitsAddresses = false;
        channel.verbs.reactor().schedule(reviewTimer, 0);
    }

    private void addWanted(TcpListener listener, Map<InetSocketAddress, Wanted> wanted) {
        InetSocketAddress tcp = listener.address();
        // A wildcard id listens on every device, and an iWARP card would take the port's TCP traffic for itself.
        boolean hasWildcardId = tcp.getAddress().isAnyLocalAddress() && !RdmaHost.hasIwarpDevice();
        if (hasWildcardId) {
            wanted.put(tcp, USUAL);
        }
        for (InetAddress address : addressesFor(listener, hasWildcardId)) {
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

    /** Those that need an id of their own. */
    private Set<InetAddress> addressesFor(TcpListener listener, boolean hasWildcardId) {
        InetAddress tcp = listener.address().getAddress();
        boolean hasRails = listener.options().stream().anyMatch(RdmaOptions::leavesTcpNetwork);
        Set<InetAddress> addresses = new LinkedHashSet<>();
        if (!tcp.isAnyLocalAddress()) {
            addresses.add(tcp);
        }
        boolean isCovered = hasWildcardId || !tcp.isAnyLocalAddress();
        boolean coversRails = !hasRails || (hasWildcardId && tcp instanceof Inet6Address);
        if (isCovered && coversRails) {
            return addresses;
        }
        for (NetdevAddress each : knownAddresses()) {
            InetAddress local = each.address();
            // Java shows a dual-stack wildcard listener as "::".
            boolean takesTcp =
                    tcp.isAnyLocalAddress() && (local instanceof Inet4Address || tcp instanceof Inet6Address);
            if (takesTcp
                    ? !hasWildcardId
                    : listener.options().stream().anyMatch(options -> options.takesOffersAt(local))) {
                addresses.add(local);
            }
        }
        return addresses;
    }

    /** If they are stale, fresh ones cause the next review. */
    private List<NetdevAddress> knownAddresses() {
        reviewsAgain = true;
        if (!networks.isFresh() && !awaitsAddresses) {
            networks.whenFresh(onFreshAddresses);
            awaitsAddresses = true;
        }
        return networks.addresses();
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
                if (how.isIwarp()) {
                    // The call waits for the iwpmd daemon.
                    id.inBackground(id::listen, failure -> listenReturned(address, failure));
                } else {
                    id.listen();
                }
                tosOfIds.put(address, how.tos());
                ids.put(address, id);
                isListening = true;
            }
        } catch (NativeException e) {
            noteFailure(address, how.isIwarp(), e);
        } finally {
            reviewsAgain |= !isListening;
            if (id != null && !isListening) {
                id.destroy();
            }
        }
    }

    private void listenReturned(InetSocketAddress address, @Nullable Throwable failure) {
        if (failure == null) {
            return;
        }
        close(address);
        if (failure instanceof NativeException refusal) {
            noteFailure(address, true, refusal);
        } else {
            InternalErrors.record(failure);
        }
        reviewLater();
    }

    private void noteFailure(InetSocketAddress address, boolean isIwarp, NativeException failure) {
        // Another process may have the port only for a moment, as when a server is restarted without a gap.
        isPortTaken |= failure.errno() == EADDRINUSE;
        if (isIwarp) {
            Log.once(
                    "iwarp-port",
                    "no offers are taken at " + AddressPair.text(address) + ": " + failure.getMessage()
                            + "; each process needs an iwarp-port that nothing else uses");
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
            request = new CmRequest(id, networks, event.privateData());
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
