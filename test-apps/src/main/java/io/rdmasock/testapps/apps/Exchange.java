package io.rdmasock.testapps.apps;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Future;

/**
 * A client or a server that first plays ping-pong for a while, and then sends and checks seeded bytes, both ways at
 * once. With {@code gate=FILE} the client waits for that file between the two.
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
        pingPong.runFor(options.number("warmMillis", 1500));
        passGate(options, "warm");
        int rounds = options.count("rounds", 1000);
        long start = System.nanoTime();
        for (int i = 0; i < rounds; i++) {
            pingPong.roundTrip();
        }
        System.out.println("roundTripNanos " + (System.nanoTime() - start) / rounds);
        passGate(options, "played");
        pingPong.finish();
    }

    /** Lets a test read its counters between two phases. */
    private static void passGate(Options options, String name) throws InterruptedException {
        System.out.println(name + " yes");
        while (options.has("gates") && !Files.exists(Path.of(options.text("gates", ""), name))) {
            Thread.sleep(20);
        }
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
