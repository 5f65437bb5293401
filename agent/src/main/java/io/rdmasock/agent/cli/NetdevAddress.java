package io.rdmasock.agent.cli;

import io.rdmasock.core.common.Log;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.List;

/** An address of a network interface, with the length of its subnet's prefix. */
record NetdevAddress(InetAddress address, int prefix) {
    /** Empty if the interface has gone, or is in another network namespace. */
    static List<NetdevAddress> of(String netdev) {
        try {
            NetworkInterface found = NetworkInterface.getByName(netdev);
            return found == null
                    ? List.of()
                    : found.getInterfaceAddresses().stream()
                            .map(each -> new NetdevAddress(each.getAddress(), each.getNetworkPrefixLength()))
                            .toList();
        } catch (SocketException e) {
            Log.once("addresses", "the addresses of " + netdev + " are unknown: " + e.getMessage());
            return List.of();
        }
    }

    /** The subnet as a rule has it, as in 192.0.2.0/24. */
    String subnet() {
        byte[] bytes = address.getAddress();
        for (int bit = prefix; bit < bytes.length * Byte.SIZE; bit++) {
            bytes[bit / Byte.SIZE] &= (byte) ~(0x80 >> (bit % Byte.SIZE));
        }
        try {
            return InetAddress.getByAddress(bytes).getHostAddress().replaceFirst("(:0){2,}$", "::") + "/" + prefix;
        } catch (UnknownHostException wrongLength) {
            throw new IllegalStateException(wrongLength);
        }
    }
}
