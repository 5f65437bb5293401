package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Measures one stream of writes of one size, from the client to the server. */
public final class Bandwidth {
    /** About this much is moved between two looks at the clock. */
    private static final int BATCH_BYTES = 64 << 10;

    private Bandwidth() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        int size = options.count("size", 1 << 20);
        try (Duplex duplex = options.open()) {
            if (options.isClient()) {
                ByteBuffer piece = options.buffer(size);
                new Window(options).measure(() -> writeBatch(duplex, piece));
                // The server's window began a little later, and must not end in silence.
                Window.repeat(
                        () -> writeBatch(duplex, piece),
                        System.nanoTime() + options.number("tailMillis", 200) * 1_000_000);
                duplex.shutdownOutput();
            } else {
                ByteBuffer room = options.buffer(Math.max(size, BATCH_BYTES));
                new Window(options).measure(() -> readBatch(duplex, room));
                while (duplex.read(room.clear()) >= 0) {}
            }
        }
    }

    private static long writeBatch(Duplex duplex, ByteBuffer piece) throws IOException {
        long written = 0;
        while (written < BATCH_BYTES) {
            duplex.write(piece.clear());
            written += piece.capacity();
        }
        return written;
    }

    private static long readBatch(Duplex duplex, ByteBuffer room) throws IOException {
        long total = 0;
        while (total < BATCH_BYTES) {
            int count = duplex.read(room.clear());
            if (count < 0) {
                break;
            }
            total += count;
        }
        return total;
    }
}
