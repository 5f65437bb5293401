package io.rdmasock.core.wire;

/**
 * A frame on a link.
 *
 * <pre>
 * little-endian:  | type u8 | pad u8 | freed u16 | length u32 | consumed u32 | body |
 *
 * DATA     body: length bytes of payload
 * WROTE    body: | offset u32 |, where length bytes of payload lie in the granted buffer
 * ACK      no body
 * others   body: | first u64 | second u64 | third u64 |, see {@link FrameType}
 * </pre>
 *
 * {@code freed} counts the peer's frames whose slots are free again, and {@code consumed} the peer's payload bytes that
 * the application has read. Both count from the start of the link, and wrap.
 */
public final class FrameLayout {
    public static final int TYPE = 0;

    /** The protocol ignores this byte. An RDMA link numbers its frames there. */
    public static final int PAD = 1;

    public static final int FREED = 2;
    public static final int LENGTH = 4;
    public static final int CONSUMED = 8;
    public static final int BODY = 12;

    public static final int WROTE_BODY_BYTES = Integer.BYTES;
    public static final int CONTROL_BODY_BYTES = 3 * Long.BYTES;

    private FrameLayout() {}
}
