package io.rdmasock.core.handshake;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * The first thing on TCP after a COMMIT. The bytes {@code from} to {@code to}, counted from the start of the move,
 * follow it, and then the stream is plain TCP again.
 *
 * <pre>
 * little-endian:  | "RSOKBACK" | from u64 | to u64 |
 * </pre>
 */
public record Resume(long from, long to) {
    public static final int BYTES = 24;

    /** The most that a sender holds of a stream, as TCP's send buffer would. */
    public static final int MAX_REPLAY_BYTES = 4 << 20;

    private static final long MAGIC = 0x4B4341424B4F5352L;

    public ByteBuffer encode() {
        return ByteBuffer.allocate(BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(MAGIC)
                .putLong(from)
                .putLong(to);
    }

    /** Returns null unless the little-endian bytes are a RESUME that fits what the link has delivered. */
    public static @Nullable Resume decode(ByteBuffer bytes, long delivered) {
        long from = bytes.getLong(Long.BYTES);
        long to = bytes.getLong(2 * Long.BYTES);
        boolean fits = from >= 0 && from <= delivered && delivered <= to && to - from <= MAX_REPLAY_BYTES;
        return bytes.getLong(0) == MAGIC && fits ? new Resume(from, to) : null;
    }
}
