package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.NetdevAddress;
import java.net.InetAddress;
import java.net.InterfaceAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** This host's addresses, and the kind of RDMA device behind each. Owned by the reactor. */
final class LocalNetworks {
    private static final long ADVICE_NANOS = TimeUnit.MINUTES.toNanos(1);

    enum Kind {
        NO_DEVICE,
        IWARP,
        INFINIBAND_OR_ROCE
    }

    private final CmChannel channel;
    private List<NetdevAddress> withDevices = List.of();
    private long withDevicesExpireAt;

    LocalNetworks(CmChannel channel) {
        this.channel = channel;
    }

    /** Leaves out the addresses that no other host can use in a rule. */
    List<NetdevAddress> addresses() {
        List<NetdevAddress> addresses = new ArrayList<>();
        try {
            for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
                for (InterfaceAddress bound : each.getInterfaceAddresses()) {
                    InetAddress address = bound.getAddress();
                    if (!address.isLoopbackAddress() && !address.isLinkLocalAddress()) {
                        addresses.add(new NetdevAddress(address, bound.getNetworkPrefixLength()));
                    }
                }
            }
        } catch (SocketException noInterfaces) {
            // Listeners ask again later.
        }
        return addresses;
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

    /** For advice. Empty if this address has a device itself. It may be a minute out of date. */
    List<String> rdmaSubnetsApartFrom(InetAddress own) {
        if (Clock.now() >= withDevicesExpireAt) {
            withDevices = addresses().stream()
                    .filter(each -> kindOf(each.address()) != Kind.NO_DEVICE)
                    .toList();
            withDevicesExpireAt = Clock.now() + ADVICE_NANOS;
        }
        return withDevices.stream().anyMatch(each -> each.address().equals(own))
                ? List.of()
                : withDevices.stream().map(NetdevAddress::subnet).distinct().toList();
    }
}
