package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Measures one stream of writes of one size, from the client to the server. With {@code resting=N}, N other connections carry some of those writes first, and stay open. */
public final class Bandwidth {
    /** About this many bytes are transferred between two readings of the clock. */
    private static final int BATCH_BYTES = 64 << 10;

    private static final int RESTING_WRITES = 256;

    private Bandwidth() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        int size = size(options);
        List<Duplex> resting = new ArrayList<>();
        try (Duplex duplex = options.isClient() ? connect(options, size, resting) : accept(options, size, resting)) {
            run(options, duplex);
        }
        for (Duplex other : resting) {
            other.close();
        }
    }

    private static int size(Options options) {
        return options.count("size", 1 << 20);
    }

    /** Plays the client's or the server's part on an open connection. */
    public static void run(Options options, Duplex duplex) throws IOException {
        if (options.isClient()) {
            ByteBuffer piece = options.buffer(size(options));
            new Window(options).measure(() -> writeBatch(duplex, piece));
            // The server's window began a little later, so the client keeps sending until that has ended too.
            Window.repeat(
                    () -> writeBatch(duplex, piece), System.nanoTime() + options.number("tailMillis", 200) * 1_000_000);
            duplex.shutdownOutput();
        } else {
            ByteBuffer buffer = options.buffer(Math.max(size(options), BATCH_BYTES));
            new Window(options).measure(() -> readBatch(duplex, buffer));
            while (duplex.read(buffer.clear()) >= 0) {}
        }
    }

    private static Duplex connect(Options options, int size, List<Duplex> resting) throws IOException {
        while (resting.size() < options.count("resting", 0)) {
            Duplex other = options.connect();
            resting.add(other);
            ByteBuffer piece = options.buffer(size);
            for (int i = 0; i < RESTING_WRITES; i++) {
                other.write(piece.clear());
            }
        }
        return options.connect();
    }

    private static Duplex accept(Options options, int size, List<Duplex> resting) throws IOException {
        try (Duplex.Listener listener = options.listen()) {
            while (resting.size() < options.count("resting", 0)) {
                Duplex other = listener.accept();
                resting.add(other);
                ByteBuffer piece = options.buffer(size);
                for (int i = 0; i < RESTING_WRITES; i++) {
                    other.readFully(piece.clear());
                }
            }
            return listener.accept();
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

    private static long readBatch(Duplex duplex, ByteBuffer buffer) throws IOException {
        long total = 0;
        while (total < BATCH_BYTES) {
            int count = duplex.read(buffer.clear());
            if (count < 0) {
                break;
            }
            total += count;
        }
        return total;
    }
}
