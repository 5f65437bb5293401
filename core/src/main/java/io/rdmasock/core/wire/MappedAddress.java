package io.rdmasock.core.wire;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/** An IP address in 16 bytes. An IPv4 address goes in its mapped form. */
final class MappedAddress {
    static final int BYTES = 16;

    private MappedAddress() {}

    /** The bytes have to be zeros. */
    static void put(ByteBuffer bytes, int index, InetAddress address) {
        byte[] raw = address.getAddress();
        bytes.putShort(index + 10, (short) 0xFFFF).put(index + BYTES - raw.length, raw);
    }

    static InetAddress get(ByteBuffer bytes, int index) {
        byte[] raw = new byte[BYTES];
        bytes.get(index, raw);
        try {
            return InetAddress.getByAddress(raw);
        } catch (UnknownHostException e) {
            throw new AssertionError("sixteen bytes are always an address", e);
        }
    }
}
