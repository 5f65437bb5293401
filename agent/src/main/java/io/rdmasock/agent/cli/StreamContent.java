package io.rdmasock.agent.cli;

import java.nio.ByteBuffer;
import java.util.Random;

/**
 * The bytes of checked streams: random ones that repeat with a prime period, so that a stale or misplaced piece of any
 * buffer differs from what is expected. Making them costs nothing while a stream runs. Safe for any thread.
 */
final class StreamContent {
    private static final int PERIOD = 1_000_003;

    private final ByteBuffer onHeap;
    private final ByteBuffer direct;

    StreamContent(int longestPiece) {
        byte[] period = new byte[PERIOD];
        new Random().nextBytes(period);
        onHeap = ByteBuffer.allocate(PERIOD + longestPiece);
        while (onHeap.hasRemaining()) {
            onHeap.put(period, 0, Math.min(PERIOD, onHeap.remaining()));
        }
        direct = ByteBuffer.allocateDirect(onHeap.capacity()).put(onHeap.flip()).flip();
    }

    /** Where the byte at this position of a stream is in {@link #all}. */
    static int indexOf(long position) {
        return (int) (position % PERIOD);
    }

    ByteBuffer all() {
        return direct.duplicate();
    }

    ByteBuffer piece(long position, int length, boolean isDirect) {
        return (isDirect ? direct : onHeap).slice(indexOf(position), length);
    }
}
