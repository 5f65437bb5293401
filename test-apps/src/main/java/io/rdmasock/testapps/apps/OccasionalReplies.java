package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/**
 * Makes small requests on {@code connections} until none of them takes TCP. After the gate "linked", the last connection
 * asks for {@code replies} large replies, {@code gapMillis} apart, and checks them.
 */
public final class OccasionalReplies {
    public static final int LARGE_BYTES = 256 << 10;

    private static final int SMALL_BYTES = 200;
    private static final SeededBytes BYTES = new SeededBytes(13);

    private OccasionalReplies() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        int connections = options.count("connections", 100);
        if (options.isClient()) {
            call(options, connections);
        } else {
            serve(options, connections);
        }
    }

    private static void call(Options options, int connections) throws IOException, InterruptedException {
        List<Duplex> all = new ArrayList<>();
        while (all.size() < connections) {
            all.add(options.connect());
        }
        askUntilOffTcp(all);
        Gate.pass(options, "linked");
        for (int i = 0; i < options.count("replies", 3); i++) {
            Thread.sleep(i == 0 ? 0 : options.number("gapMillis", 0));
            ask(all.get(connections - 1), LARGE_BYTES);
        }
        for (Duplex duplex : all) {
            duplex.close();
        }
    }

    /** Ends with a round in which loopback carried less than one request. */
    private static void askUntilOffTcp(List<Duplex> all) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(1);
        long before;
        do {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("some requests took TCP");
            }
            before = Loopback.bytes("self");
            for (Duplex duplex : all) {
                ask(duplex, SMALL_BYTES);
            }
        } while (Loopback.bytes("self") - before >= SMALL_BYTES);
    }

    private static void ask(Duplex duplex, int replyBytes) throws IOException {
        duplex.write(ByteBuffer.allocate(SMALL_BYTES).putInt(0, replyBytes));
        ByteBuffer reply = ByteBuffer.allocate(replyBytes);
        duplex.readFully(reply);
        BYTES.check(0, reply.flip());
    }

    private static void serve(Options options, int connections) throws IOException {
        List<Future<Boolean>> answering = new ArrayList<>();
        try (Duplex.Listener listener = options.listen()) {
            while (answering.size() < connections) {
                Duplex duplex = listener.accept();
                answering.add(Tasks.run(() -> answer(duplex)));
            }
        }
        for (Future<Boolean> task : answering) {
            Tasks.await(task);
        }
    }

    private static void answer(Duplex duplex) throws IOException {
        ByteBuffer request = ByteBuffer.allocate(SMALL_BYTES);
        try (duplex) {
            while (duplex.read(request.clear()) >= 0) {
                duplex.readFully(request);
                duplex.write(BYTES.piece(0, request.getInt(0), false));
            }
        }
    }
}
