package io.rdmasock.core.link.simulation;

import java.nio.ByteBuffer;

/** A stream of bytes whose every part tells its offset. */
public final class Payload {
    public static final int MAX_BYTES = 1 << 20;

    private static final int PERIOD = 1_000_003;
    private static final ByteBuffer BYTES = ByteBuffer.allocate(PERIOD + MAX_BYTES);

    static {
        for (long at = 0; BYTES.hasRemaining(); at++) {
            BYTES.put((byte) ((at % PERIOD * 0x9E3779B97F4A7C15L) >>> 56));
        }
    }

    private Payload() {}

    public static ByteBuffer at(long offset, int length) {
        return BYTES.slice((int) (offset % PERIOD), length);
    }
}
