package io.rdmasock.testapps.apps;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Future;

/**
 * A client or a server that first makes small round trips, and then sends and checks seeded bytes in both directions at
 * once. With {@code linked}, the round trips go on until loopback TCP no longer carries them.
 */
public final class Exchange {
    private static final byte[] GREETING = "220 ready\r\n".getBytes(UTF_8);

    private Exchange() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        Tasks.await(Tasks.run(() -> {
            SeededBytes bytes = new SeededBytes(options.number("seed", 1));
            try (Duplex duplex = options.open()) {
                if (options.has("greeting")) {
                    greet(duplex, options.isClient());
                }
                warmUp(duplex, options);
                exchange(duplex, bytes, options);
            }
        }));
    }

    private static void greet(Duplex duplex, boolean client) throws IOException {
        if (!client) {
            duplex.write(ByteBuffer.wrap(GREETING));
            return;
        }
        ByteBuffer received = ByteBuffer.allocate(GREETING.length);
        duplex.readFully(received);
        if (!received.flip().equals(ByteBuffer.wrap(GREETING))) {
            throw new IllegalStateException("the greeting is wrong");
        }
    }

    private static void warmUp(Duplex duplex, Options options) throws IOException, InterruptedException {
        PingPong pingPong = new PingPong(duplex, ByteBuffer.allocate(64));
        if (!options.isClient()) {
            pingPong.answer();
            pingPong.answer();
            return;
        }
        if (options.has("linked")) {
            pingPong.runUntilOffTcp();
        }
        pingPong.runFor(options.number("warmMillis", options.has("linked") ? 0 : 1500));
        Gate.pass(options, "warm");
        int rounds = options.count("rounds", 1000);
        long start = System.nanoTime();
        for (int i = 0; i < rounds; i++) {
            pingPong.roundTrip();
        }
        System.out.println("roundTripNanos " + (System.nanoTime() - start) / rounds);
        Gate.pass(options, "played");
        pingPong.finish();
    }

    private static void exchange(Duplex duplex, SeededBytes bytes, Options options) throws IOException {
        long total = options.number("bytes", 256 << 20);
        long seed = options.number("seed", 1) + (options.isClient() ? 1 : 0);
        boolean mayBeDirect = options.api().takesDirectBuffers();
        long start = System.nanoTime();
        Future<Boolean> sending = Tasks.run(() -> {
            bytes.send(duplex, total, options.count("maxPiece", SeededBytes.MAX_PIECE), mayBeDirect, seed);
            duplex.shutdownOutput();
        });
        long received = bytes.receive(duplex, mayBeDirect, seed);
        Tasks.await(sending);
        System.out.println("exchangeNanos " + (System.nanoTime() - start));
        System.out.println("intact " + received);
    }
}
