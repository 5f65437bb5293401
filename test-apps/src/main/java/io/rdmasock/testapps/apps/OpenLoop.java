package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;

/**
 * Sends requests at random moments, whether or not earlier ones were answered. {@code api} is the server's, and
 * {@code clientApi} the client's.
 */
public final class OpenLoop {
    private static final int BYTES = 64;
    private static final int SENT_AT = 8;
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
        Api api = Api.valueOf(options.text("clientApi", "SOCKET"));
        try (Duplex duplex = api.connect(options.address())) {
            AtomicBoolean over = new AtomicBoolean();
            Future<Boolean> sending = Tasks.run(() -> send(duplex, over));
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

    private static void send(Duplex duplex, AtomicBoolean over) throws IOException {
        SplittableRandom random = new SplittableRandom(1);
        ByteBuffer request = ByteBuffer.allocate(BYTES).put(0, PingPong.MORE);
        for (long due = System.nanoTime(); !over.get(); ) {
            due = Math.max(due, System.nanoTime() - MAX_BACKLOG_NANOS)
                    + (long) (random.nextExponential() * MEAN_GAP_NANOS);
            LockSupport.parkNanos(due - System.nanoTime());
            duplex.write(request.clear().putLong(SENT_AT, System.nanoTime()));
        }
        duplex.write(ByteBuffer.allocate(BYTES));
    }
}
