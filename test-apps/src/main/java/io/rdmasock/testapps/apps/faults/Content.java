package io.rdmasock.testapps.apps.faults;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The bytes of one direction of one connection, and how far they have got. Allocates nothing once it is made. */
final class Content {
    static final int MAX_PIECE = 256 << 10;

    /** A prime, so that a piece that is misplaced by a buffer's size never matches. */
    private static final int PERIOD = 300_007;

    private static final int SEED_STRIDE = 7919;
    private static final byte[] BYTES = generate();

    private final ByteBuffer view = ByteBuffer.wrap(BYTES);
    private final long seed;
    private long position;

    Content(long seed) {
        this.seed = seed;
    }

    private static byte[] generate() {
        byte[] period = new byte[PERIOD];
        new SplittableRandom(1).nextBytes(period);
        byte[] bytes = Arrays.copyOf(period, PERIOD + MAX_PIECE);
        System.arraycopy(period, 0, bytes, PERIOD, MAX_PIECE);
        return bytes;
    }

    long position() {
        return position;
    }

    void advance(int count) {
        position += count;
    }

    /** The next bytes, in a buffer that the next call reuses. */
    ByteBuffer next(int length) {
        return view.clear().position(index()).limit(index() + length);
    }

    /** Advances over bytes that were received, and throws if they are not the next ones. */
    void check(byte[] received, int length) {
        int wrong = Arrays.mismatch(received, 0, length, BYTES, index(), index() + length);
        if (wrong >= 0) {
            throw new AssertionError("byte " + (position + wrong) + " of the stream is wrong, in a read of " + length
                    + " bytes at " + position);
        }
        position += length;
    }

    private int index() {
        return (int) ((seed * SEED_STRIDE + position) % PERIOD);
    }
}
