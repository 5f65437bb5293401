package io.rdmasock.core.wire;

/**
 * A frame on a queue pair.
 *
 * <pre>
 * little-endian:  | type u8 | pad u8 | freed u16 | stream u16 | length u16 | consumed u32 | body |
 *
 * DATA        body: length bytes of payload
 * WROTE       body: | offset u32 | bytes u32 |, where that much payload lies in the granted buffer
 * BATCH       body: up to 16 records of | stream u16 | length u16 | consumed u32 | length bytes of payload |
 * ACK, CLOSE  no body
 * others      body: | first u64 | second u64 | third u64 |, see {@link FrameType}
 * </pre>
 *
 * {@code length} is that of the body. {@code freed} counts the peer's frames whose slots are free again, from the start
 * of the link. {@code consumed} counts the stream's bytes that the application has read. Both wrap.
 */
public final class FrameLayout {
    public static final int TYPE = 0;

    /** The protocol ignores this byte. An RDMA link numbers its frames there. */
    public static final int PAD = 1;

    public static final int FREED = 2;
    public static final int STREAM = 4;
    public static final int LENGTH = 6;
    public static final int CONSUMED = 8;
    public static final int BODY = 12;

    /** The stream of a frame that concerns the whole link. */
    public static final int NO_STREAM = 0xFFFF;

    public static final int WROTE_BODY_BYTES = 2 * Integer.BYTES;
    public static final int CONTROL_BODY_BYTES = 3 * Long.BYTES;

    public static final int RECORD_HEADER_BYTES = BODY - STREAM;
    public static final int MAX_RECORDS = 16;

    private FrameLayout() {}

    /** The three fields that a frame's header ends with, and a record starts with. */
    public static long streamFields(int stream, int length, int consumed) {
        return stream | length << Short.SIZE | (long) consumed << Integer.SIZE;
    }
}
