package io.rdmasock.core.wire;

import io.rdmasock.core.common.Reason;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/**
 * The connector's claim on a TCP connection. It has to fit the 56 bytes of an RDMA connect request.
 *
 * <pre>
 * big-endian:  | "RSOK" | version u8 | flags u8 | window u16 | client port u16 | server port u16 |
 *              | client address, 16 bytes | server address, 16 bytes |
 * </pre>
 *
 * IPv4 addresses go in their mapped form. Only RDMA has a {@link Window}. The first five bytes keep their meaning in every version.
 *
 * @param required whether the connector's rule has {@code mode=require}
 * @param shared whether the link may carry more than one stream
 */
public record Offer(AddressPair addresses, boolean required, boolean shared) {
    public static final int BYTES = 44;
    public static final int WIRE_VERSION = 3;

    static final int MAGIC = 0x52534F4B;
    static final int VERSION = 4;
    static final int WINDOW = 6;

    private static final int FLAGS = 5;
    private static final int CLIENT_PORT = 8;
    private static final int SERVER_PORT = 10;
    private static final int CLIENT_ADDRESS = 12;
    private static final int SERVER_ADDRESS = 28;
    private static final int REQUIRED = 1;
    private static final int SHARED = 2;

    /** For a link that carries one stream, or for a join. */
    public Offer(AddressPair addresses, boolean required) {
        this(addresses, required, false);
    }

    public byte[] encode() {
        ByteBuffer bytes = ByteBuffer.allocate(BYTES)
                .putInt(0, MAGIC)
                .put(VERSION, (byte) WIRE_VERSION)
                .put(FLAGS, (byte) ((required ? REQUIRED : 0) | (shared ? SHARED : 0)));
        putAddresses(bytes, addresses);
        return bytes.array();
    }

    /** An offer of version 0, which every agent refuses. Its refusal shows that the agent can be reached. */
    public static byte[] probe() {
        return ByteBuffer.allocate(BYTES).putInt(0, MAGIC).array();
    }

    /** Bytes past the offer are padding. */
    public static Offer decode(byte[] encoded) throws LinkRefusedException {
        ByteBuffer bytes = checked(encoded, BYTES);
        return new Offer(addressesIn(bytes), (bytes.get(FLAGS) & REQUIRED) != 0, (bytes.get(FLAGS) & SHARED) != 0);
    }

    static ByteBuffer checked(byte[] encoded, int length) throws LinkRefusedException {
        ByteBuffer bytes = ByteBuffer.wrap(encoded);
        if (encoded.length <= VERSION || bytes.getInt(0) != MAGIC) {
            throw new LinkRefusedException(Reason.NO_AGENT, "something else answers there");
        }
        int version = Byte.toUnsignedInt(bytes.get(VERSION));
        if (version != WIRE_VERSION) {
            throw new LinkRefusedException(Reason.OTHER_VERSION, "it has " + version + " and this one " + WIRE_VERSION);
        }
        if (encoded.length < length) {
            throw new LinkRefusedException(Reason.PROTOCOL_ERROR, "a handshake message was too short");
        }
        return bytes;
    }

    static void putAddresses(ByteBuffer bytes, AddressPair addresses) {
        MappedAddress.put(bytes, CLIENT_ADDRESS, addresses.client().getAddress());
        MappedAddress.put(bytes, SERVER_ADDRESS, addresses.server().getAddress());
        bytes.putChar(CLIENT_PORT, (char) addresses.client().getPort())
                .putChar(SERVER_PORT, (char) addresses.server().getPort());
    }

    static AddressPair addressesIn(ByteBuffer bytes) {
        return new AddressPair(
                new InetSocketAddress(MappedAddress.get(bytes, CLIENT_ADDRESS), bytes.getChar(CLIENT_PORT)),
                new InetSocketAddress(MappedAddress.get(bytes, SERVER_ADDRESS), bytes.getChar(SERVER_PORT)));
    }
}
