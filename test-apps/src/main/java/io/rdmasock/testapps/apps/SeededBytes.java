package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;

/** An endless stream of bytes that follows from a seed, so that a receiver can check any part of it. */
public final class SeededBytes {
    public static final int MAX_PIECE = 4 << 20;
    /** A prime, so that no buffer's size is a multiple of it and a misplaced piece never matches. */
    private static final int PERIOD = 1_000_003;

    private static final int CURSOR_STRIDE = 7919;

    private final ByteBuffer heap = ByteBuffer.allocate(PERIOD + MAX_PIECE);
    private final ByteBuffer direct;

    public SeededBytes(long seed) {
        byte[] period = new byte[PERIOD];
        new SplittableRandom(seed).nextBytes(period);
        while (heap.hasRemaining()) {
            heap.put(period, 0, Math.min(PERIOD, heap.remaining()));
        }
        direct = ByteBuffer.allocateDirect(heap.capacity()).put(heap.flip());
    }

    /** Returns a size from 1 to {@code max}. Every order of magnitude is equally likely. */
    public static int anySize(SplittableRandom random, int max) {
        return (int) Math.min(max, Math.round(Math.pow(1.2 * max, random.nextDouble())));
    }

    public ByteBuffer piece(long position, int length, boolean offHeap) {
        return (offHeap ? direct : heap).slice((int) (position % PERIOD), length);
    }

    /** Throws unless what remains in {@code received} is the stream from {@code position} on. */
    public void check(long position, ByteBuffer received) {
        compare(position, received, piece(position, received.remaining(), false));
    }

    private static void compare(long position, ByteBuffer received, ByteBuffer expected) {
        int wrong = received.mismatch(expected);
        if (wrong >= 0) {
            throw new IllegalStateException("byte " + (position + wrong) + " of the stream is wrong, in a read of "
                    + received.remaining() + " bytes at " + position);
        }
    }

    public void send(Duplex to, long total, int maxPiece, boolean mayBeDirect, long seed) throws IOException {
        SplittableRandom random = new SplittableRandom(seed);
        for (long sent = 0, length; sent < total; sent += length) {
            length = Math.min(total - sent, anySize(random, maxPiece));
            to.write(piece(sent, (int) length, mayBeDirect && random.nextBoolean()));
        }
    }

    /** Sends pieces from {@code start} on, one at a time, and checks that each comes back. */
    void echo(Duplex peer, long start, int length, int pieces) throws IOException {
        ByteBuffer echo = ByteBuffer.allocate(length);
        for (int i = 0; i < pieces; i++) {
            long position = start + (long) i * length;
            peer.write(piece(position, length, false));
            peer.readFully(echo.clear());
            check(position, echo.flip());
        }
    }

    /** Reads and checks bytes until the end of the stream, and returns their number. */
    public long receive(Duplex from, boolean mayBeDirect, long seed) throws IOException {
        SplittableRandom random = new SplittableRandom(~seed);
        ByteBuffer[] readBuffers = {ByteBuffer.allocate(MAX_PIECE), ByteBuffer.allocateDirect(MAX_PIECE)};
        long received = 0;
        while (true) {
            ByteBuffer readBuffer = readBuffers[mayBeDirect ? random.nextInt(readBuffers.length) : 0];
            int count = from.read(readBuffer.clear().limit(anySize(random, MAX_PIECE)));
            if (count < 0) {
                return received;
            }
            check(received, readBuffer.flip());
            received += count;
        }
    }

    /** Cursors with different numbers have different bytes. */
    public Cursor cursor(long number) {
        return new Cursor(heap.duplicate(), number * CURSOR_STRIDE);
    }

    /** How far one direction of a connection has got. It allocates nothing, so it works while the heap is full. */
    public static final class Cursor {
        private final ByteBuffer view;
        private final long start;
        private long position;

        private Cursor(ByteBuffer view, long start) {
            this.view = view;
            this.start = start;
        }

        public long position() {
            return position;
        }

        public void advance(int count) {
            position += count;
        }

        /** The next bytes, in a buffer that the next call reuses. */
        public ByteBuffer next(int length) {
            int index = (int) ((start + position) % PERIOD);
            return view.limit(index + length).position(index);
        }

        /** Advances over what remains in {@code received}, and throws if those are not the next bytes. */
        public void check(ByteBuffer received) {
            compare(position, received, next(received.remaining()));
            position += received.remaining();
        }
    }
}
