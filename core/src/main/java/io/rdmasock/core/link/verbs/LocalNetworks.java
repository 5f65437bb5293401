package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.NetdevAddress;
import io.rdmasock.core.config.Rail;
import io.rdmasock.core.loop.Timer;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** This host's addresses, and the kind of RDMA device behind each. Owned by the reactor. */
final class LocalNetworks {
    private static final long FRESH_NANOS = TimeUnit.SECONDS.toNanos(1);

    enum Kind {
        NO_DEVICE,
        IWARP,
        INFINIBAND_OR_ROCE
    }

    private final CmChannel channel;
    private final Runnable listing = this::listAddresses;
    private final Timer listed = new Timer(this::runWaiting);
    private final List<Runnable> waiting = new ArrayList<>();

    /** Written by a set-up thread. */
    private volatile List<NetdevAddress> addresses = List.of();

    /** Null until it is asked for. */
    private @Nullable List<NetdevAddress> withDevices;

    private long staleAt;
    private boolean isListing;

    LocalNetworks(CmChannel channel) {
        this.channel = channel;
    }

    boolean isFresh() {
        return Clock.now() < staleAt;
    }

    /** Runs the action once the addresses are fresh, which may be at once. If this throws, the action does not run later. */
    void whenFresh(Runnable action) {
        if (isFresh()) {
            action.run();
            return;
        }
        if (!isListing) {
            channel.verbs.setUpThreads().execute(listing);
            isListing = true;
        }
        waiting.add(action);
    }

    /** The kernel may make this wait for the lock of all the host's network interfaces. */
    private void listAddresses() {
        try {
            List<NetdevAddress> found = new ArrayList<>();
            for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
                for (InterfaceAddress bound : each.getInterfaceAddresses()) {
                    if (NetdevAddress.isForOtherHosts(bound.getAddress())) {
                        found.add(new NetdevAddress(bound.getAddress(), bound.getNetworkPrefixLength()));
                    }
                }
            }
            addresses = found;
        } catch (SocketException noInterfaces) {
            addresses = List.of();
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        channel.verbs.reactor().schedule(listed, 0);
    }

    private void runWaiting() {
        isListing = false;
        withDevices = null;
        staleAt = Clock.now() + FRESH_NANOS;
        for (int left = waiting.size(); left > 0; left--) {
            waiting.remove(0).run();
        }
    }

    /** As they were last listed; see {@link #whenFresh}. */
    List<NetdevAddress> addresses() {
        return addresses;
    }

    List<NetdevAddress> withDevices() {
        if (withDevices == null) {
            List<NetdevAddress> found = new ArrayList<>(addresses);
            found.removeIf(each -> kindOf(each.address()) == Kind.NO_DEVICE);
            withDevices = found;
        }
        return withDevices;
    }

    /** The subnet of one of this host's RDMA interfaces that holds the address, if any. */
    @Nullable
    Rail railOf(InetAddress address) {
        for (NetdevAddress own : withDevices()) {
            Rail rail = Rail.of(own);
            if (rail.contains(address)) {
                return rail;
            }
        }
        return null;
    }

    /** Binding an id tells the device, and takes no TCP port on an iWARP card. Only listening does. */
    Kind kindOf(InetAddress address) {
        try {
            CmId id = channel.createId();
            try {
                id.bind(address, 0);
                return !id.hasDevice() ? Kind.NO_DEVICE : id.isOnIwarp() ? Kind.IWARP : Kind.INFINIBAND_OR_ROCE;
            } finally {
                id.destroy();
            }
        } catch (NativeException e) {
            return Kind.NO_DEVICE;
        }
    }

    /** For advice. Empty if this address has a device itself. */
    List<String> rdmaSubnetsApartFrom(InetAddress own) {
        return withDevices().stream().anyMatch(each -> each.address().equals(own))
                ? List.of()
                : withDevices().stream().map(NetdevAddress::subnet).distinct().toList();
    }
}
