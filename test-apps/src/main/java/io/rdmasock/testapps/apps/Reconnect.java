package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Opens {@code connections=N} connections, each right after the one before has closed. On each, the client sends
 * {@code bytes=N} checked bytes in each of {@code rounds=N} rounds, and the server answers a round with one byte.
 */
public final class Reconnect {
    private static final SeededBytes BYTES = new SeededBytes(5);

    private Reconnect() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        int connections = options.count("connections", 1);
        int rounds = options.count("rounds", 1);
        int bytes = options.count("bytes", 64);
        if (options.isClient()) {
            ByteBuffer request = BYTES.piece(0, bytes, false);
            for (int i = 0; i < connections; i++) {
                try (Duplex duplex = options.connect()) {
                    send(duplex, request, rounds);
                }
            }
            return;
        }
        ByteBuffer request = ByteBuffer.allocate(bytes);
        try (Duplex.Listener listener = options.listen()) {
            for (int i = 0; i < connections; i++) {
                try (Duplex duplex = listener.accept()) {
                    answer(duplex, request, rounds);
                }
            }
        }
    }

    private static void send(Duplex duplex, ByteBuffer request, int rounds) throws IOException {
        for (int i = 0; i < rounds; i++) {
            duplex.write(request.duplicate());
            duplex.readFully(ByteBuffer.allocate(1));
        }
    }

    private static void answer(Duplex duplex, ByteBuffer request, int rounds) throws IOException {
        for (int i = 0; i < rounds; i++) {
            duplex.readFully(request.clear());
            BYTES.check(0, request.flip());
            duplex.write(ByteBuffer.allocate(1));
        }
        if (duplex.read(request.clear()) >= 0) {
            throw new IOException("the client sent more than its rounds");
        }
    }
}
