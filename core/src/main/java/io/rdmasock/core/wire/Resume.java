package io.rdmasock.core.wire;

import java.nio.ByteBuffer;

/**
 * The first bytes on TCP after a COMMIT. The stream's bytes {@code from} to {@code to}, counted from the start of the
 * move, follow it. After them the stream is plain TCP again.
 *
 * <pre>
 * little-endian:  | "RSOKBACK" | from u64 | to u64 |
 * </pre>
 *
 * The methods take a little-endian buffer that has the message at its start.
 */
public final class Resume {
    public static final int BYTES = 24;

    /** The most that a sender holds of a stream, as TCP's send buffer would. */
    public static final int MAX_REPLAY_BYTES = 4 << 20;

    private static final long MAGIC = 0x4B4341424B4F5352L;
    private static final int FROM = Long.BYTES;
    private static final int TO = FROM + Long.BYTES;

    private Resume() {}

    public static void write(ByteBuffer bytes, long from, long to) {
        bytes.putLong(0, MAGIC).putLong(FROM, from).putLong(TO, to);
    }

    public static long from(ByteBuffer bytes) {
        return bytes.getLong(FROM);
    }

    public static long to(ByteBuffer bytes) {
        return bytes.getLong(TO);
    }

    /** Whether the bytes are a RESUME whose replay continues the bytes that the link has delivered. */
    public static boolean isValid(ByteBuffer bytes, long delivered) {
        long from = from(bytes);
        long to = to(bytes);
        boolean fits = from >= 0 && from <= delivered && delivered <= to && to - from <= MAX_REPLAY_BYTES;
        return bytes.getLong(0) == MAGIC && fits;
    }
}
