package io.rdmasock.core.wire;

import java.nio.ByteBuffer;

/**
 * A set of extensions to wire version 1, one bit each. An offer names those that the connector has, and the answer
 * names those that both ends have. A link uses only the features of the answer. The sizes of an RDMA link are agreed
 * apart from these, as a {@link Window}.
 *
 * <p>Release 0.1.0 sends zeros and ignores these bits, so a link with it has no features.
 */
public record Features(int bits) {
    public static final Features NONE = new Features(0);

    /** A grant may be small and may be given back, and a sender may announce a window. */
    public static final Features FLEXIBLE_BUFFERS = new Features(1);

    /** The link is a shared one. It carries the sublinks that join it, and not the connection of the offer. */
    public static final Features SHARED_LINK = new Features(2);

    /** The frame ACK_WHEN_READ may be sent. A write without a copy needs it. */
    public static final Features ACK_WHEN_READ = new Features(4);

    /** What this release offers and accepts for every link. */
    public static final Features SUPPORTED = FLEXIBLE_BUFFERS.and(ACK_WHEN_READ);

    static Features read(ByteBuffer bytes, int index) {
        return new Features(Short.toUnsignedInt(bytes.getShort(index)));
    }

    void write(ByteBuffer bytes, int index) {
        bytes.putShort(index, (short) bits);
    }

    public Features and(Features other) {
        return new Features(bits | other.bits);
    }

    public Features commonWith(Features other) {
        return new Features(bits & other.bits);
    }

    public boolean containsAll(Features other) {
        return (other.bits & ~bits) == 0;
    }
}
