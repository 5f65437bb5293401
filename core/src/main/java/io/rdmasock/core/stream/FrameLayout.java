package io.rdmasock.core.stream;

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
 * the application has read. Both run from the start of the link, and wrap.
 */
final class FrameLayout {
    static final int TYPE = 0;
    static final int FREED = 2;
    static final int LENGTH = 4;
    static final int CONSUMED = 8;
    static final int BODY = 12;

    static final int WROTE_BODY_BYTES = Integer.BYTES;
    static final int CONTROL_BODY_BYTES = 3 * Long.BYTES;

    private FrameLayout() {}
}
