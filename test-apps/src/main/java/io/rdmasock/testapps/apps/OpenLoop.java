package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/** Sends requests at random moments, whether or not earlier ones were answered. {@code api} is the server's. */
public final class OpenLoop {
    static final int BYTES = 64;
    static final int SENT_AT = 8;
    private static final double MEAN_GAP_NANOS = 1e9 / 20_000;

    /** A sender that has been stopped does not make up for more than this. */
    private static final long MAX_BACKLOG_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    private OpenLoop() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        if (!options.isClient()) {
            Latency.main(arguments);
            return;
        }
        try (Duplex duplex = Api.SOCKET.connect(options.address())) {
            AtomicBoolean over = new AtomicBoolean();
            Future<Boolean> sending = Tasks.run(() -> send(List.of(duplex), over));
            ByteBuffer answer = ByteBuffer.allocate(BYTES);
            Window window = new Window(options);
            window.measure(() -> {
                duplex.readFully(answer.clear());
                window.times.recordValue(System.nanoTime() - answer.getLong(SENT_AT));
                return 1;
            });
            over.set(true);
            while (answer.get(0) == PingPong.MORE) {
                duplex.readFully(answer.clear());
            }
            Tasks.await(sending);
        }
    }

    /** Sends each request on a random connection, and at the end a last one on each. */
    static void send(List<Duplex> connections, AtomicBoolean over) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        ByteBuffer request = ByteBuffer.allocate(BYTES).put(0, PingPong.MORE);
        for (long due = System.nanoTime(); !over.get(); ) {
            due = Math.max(due, System.nanoTime() - MAX_BACKLOG_NANOS)
                    + (long) (random.nextExponential() * MEAN_GAP_NANOS);
            LockSupport.parkNanos(due - System.nanoTime());
            Duplex duplex = connections.get(random.nextInt(connections.size()));
            duplex.write(request.clear().putLong(SENT_AT, System.nanoTime()));
        }
        for (Duplex duplex : connections) {
            duplex.write(ByteBuffer.allocate(BYTES));
        }
    }
}
