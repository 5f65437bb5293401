package io.rdmasock.core.common;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** An address of a network interface. */
public record NetdevAddress(InetAddress address, int prefixBits) {
    /** Whether another host could reach an interface at this address, without naming an interface of its own. */
    public static boolean isForOtherHosts(InetAddress address) {
        return !(address.isLoopbackAddress()
                || address.isLinkLocalAddress()
                || address.isAnyLocalAddress()
                || address.isMulticastAddress());
    }

    /** As it is written in a rule. */
    public String subnet() {
        byte[] bytes = address.getAddress();
        for (int bit = prefixBits; bit < bytes.length * Byte.SIZE; bit++) {
            bytes[bit / Byte.SIZE] &= (byte) ~(0x80 >> bit % Byte.SIZE);
        }
        try {
            return InetAddress.getByAddress(bytes).getHostAddress().replaceFirst("(:0){2,}$", "::") + "/" + prefixBits;
        } catch (UnknownHostException e) {
            throw new AssertionError("the bytes are those of an address", e);
        }
    }
}
