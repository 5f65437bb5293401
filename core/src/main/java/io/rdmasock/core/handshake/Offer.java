package io.rdmasock.core.handshake;

import io.rdmasock.core.stats.Reason;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;

/**
 * The connector's claim on a TCP connection. It has to fit the 56 bytes of an RDMA connect request.
 *
 * <pre>
 * big-endian:  | "RSOK" | version u8 | flags u8 | pad u16 | client port u16 | server port u16 |
 *              | client address, 16 bytes | server address, 16 bytes |
 * </pre>
 *
 * IPv4 addresses go in their mapped form. The first five bytes keep their meaning in every version.
 *
 * @param required whether the connector's rule has {@code mode=require}
 */
public record Offer(Ends ends, boolean required) {
    public static final int BYTES = 44;
    public static final int WIRE_VERSION = 1;

    static final int MAGIC = 0x52534F4B;
    static final int VERSION = 4;

    private static final int FLAGS = 5;
    private static final int CLIENT_PORT = 8;
    private static final int SERVER_PORT = 10;
    private static final int CLIENT_ADDRESS = 12;
    private static final int SERVER_ADDRESS = 28;
    private static final int ADDRESS_BYTES = 16;
    private static final int REQUIRED = 1;

    public byte[] encode() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES)
                .putInt(0, MAGIC)
                .put(VERSION, (byte) WIRE_VERSION)
                .put(FLAGS, (byte) (required ? REQUIRED : 0));
        put(bytes, CLIENT_ADDRESS, CLIENT_PORT, ends.client());
        put(bytes, SERVER_ADDRESS, SERVER_PORT, ends.server());
        return bytes.array();
    }

    /** Bytes past the offer are padding. */
    public static Offer decode(byte[] encoded) throws Refusal {
        ByteBuffer bytes = checked(encoded, BYTES);
        Ends ends = new Ends(get(bytes, CLIENT_ADDRESS, CLIENT_PORT), get(bytes, SERVER_ADDRESS, SERVER_PORT));
        return new Offer(ends, (bytes.get(FLAGS) & REQUIRED) != 0);
    }

    static ByteBuffer checked(byte[] encoded, int length) throws Refusal {
        ByteBuffer bytes = ByteBuffer.wrap(encoded);
        if (encoded.length <= VERSION || bytes.getInt(0) != MAGIC) {
            throw new Refusal(Reason.NO_AGENT, "something else answers there");
        }
        int version = Byte.toUnsignedInt(bytes.get(VERSION));
        if (version != WIRE_VERSION) {
            throw new Refusal(Reason.OTHER_VERSION, "it has " + version + " and this one " + WIRE_VERSION);
        }
        if (encoded.length < length) {
            throw new Refusal(Reason.PROTOCOL_ERROR, "a handshake message was cut short");
        }
        return bytes;
    }

    private static void put(ByteBuffer bytes, int addressIndex, int portIndex, InetSocketAddress end) {
        byte[] address = end.getAddress().getAddress();
        bytes.putShort(addressIndex + 10, (short) 0xFFFF)
                .put(addressIndex + ADDRESS_BYTES - address.length, address)
                .putShort(portIndex, (short) end.getPort());
    }

    private static InetSocketAddress get(ByteBuffer bytes, int addressIndex, int portIndex) {
        byte[] address = new byte[ADDRESS_BYTES];
        bytes.get(addressIndex, address);
        try {
            return new InetSocketAddress(
                    InetAddress.getByAddress(address), Short.toUnsignedInt(bytes.getShort(portIndex)));
        } catch (UnknownHostException e) {
            throw new AssertionError("sixteen bytes are always an address", e);
        }
    }
}
