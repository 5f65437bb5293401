package io.rdmasock.testapps.apps;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * A client or a server that first plays ping-pong for a while, and then sends and checks seeded bytes, both ways at
 * once. With {@code linked} the client plays until loopback TCP no longer carries the game.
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
        ByteBuffer heard = ByteBuffer.allocate(GREETING.length);
        duplex.readFully(heard);
        if (!heard.flip().equals(ByteBuffer.wrap(GREETING))) {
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
            playUntilOffTcp(pingPong);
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

    private static void playUntilOffTcp(PingPong pingPong) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        long before;
        do {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("the bytes took TCP");
            }
            before = Loopback.bytes("self");
            for (int i = 0; i < 200; i++) {
                pingPong.roundTrip();
            }
        } while (Loopback.bytes("self") - before > 200 * 64 / 2);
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
