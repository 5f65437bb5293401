package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Measures how long the last write of a burst takes to arrive, on one host's clock. After each burst the client computes
 * for a while, or with {@code reads} it waits for an answer.
 */
public final class Bursts {
    private static final int BYTES = 64;

    /** The last frame of so many writes is far from full. */
    private static final int WRITES = 1000 + 7;

    private static final long WORK_NANOS = 500_000;
    private static final long END = 0;

    private Bursts() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        try (Duplex duplex = options.open()) {
            if (options.isClient()) {
                send(duplex, options.has("reads"));
                return;
            }
            ByteBuffer burst = ByteBuffer.allocate(BYTES * WRITES);
            ByteBuffer answer = ByteBuffer.allocate(Long.BYTES);
            Window window = new Window(options);
            window.measure(() -> {
                duplex.readFully(burst.clear());
                window.times.recordValue(System.nanoTime() - burst.getLong(burst.capacity() - BYTES));
                duplex.write(answer.clear().putLong(0, ~END));
                return WRITES;
            });
            duplex.readFully(burst.clear());
            duplex.write(answer.clear().putLong(0, END));
        }
    }

    private static void send(Duplex duplex, boolean reads) throws IOException {
        ByteBuffer piece = ByteBuffer.allocate(BYTES);
        ByteBuffer answer = ByteBuffer.allocate(Long.BYTES);
        do {
            for (int i = 1; i < WRITES; i++) {
                duplex.write(piece.clear());
            }
            long now = System.nanoTime();
            duplex.write(piece.clear().putLong(0, now));
            while (!reads && System.nanoTime() - now < WORK_NANOS) {}
            duplex.readFully(answer.clear());
        } while (answer.getLong(0) != END);
    }
}
