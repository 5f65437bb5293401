package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.HdrHistogram.Histogram;

/** Measures round trips on one connection. With {@code idle=N}, N idle connections are in the server's selector too. With {@code workMicros=N}, the server computes before each answer. */
public final class Latency {
    private static final int IDLE_ROUNDS = 20;
    private static final int BATCH = 16;

    private Latency() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        if (!options.isClient() && options.api() == Api.SELECTOR) {
            EchoServer.serve(options, options.count("size", 64));
            return;
        }
        try (Duplex duplex = options.open()) {
            if (Tasks.ARE_VIRTUAL) {
                Tasks.await(Tasks.run(() -> run(options, duplex)));
            } else {
                run(options, duplex);
            }
        }
    }

    /** Plays the client's or the server's part on an open connection. */
    public static void run(Options options, Duplex duplex) throws IOException {
        PingPong pingPong = new PingPong(duplex, options.buffer(options.count("size", 64)));
        if (options.isClient()) {
            measure(options, pingPong);
        } else if (options.has("workMicros")) {
            pingPong.answerAfterWork(TimeUnit.MICROSECONDS.toNanos(options.number("workMicros", 0)));
        } else {
            pingPong.answer();
        }
    }

    private static void measure(Options options, PingPong pingPong) throws IOException {
        List<Duplex> idle = openIdle(options, pingPong);
        Window window = new Window(options);
        window.measure(() -> record(pingPong, window.times));

        pingPong.finish();
        for (Duplex resting : idle) {
            resting.close();
        }
    }

    /** The idle connections carry some bytes first, so that they have links. */
    private static List<Duplex> openIdle(Options options, PingPong main) throws IOException {
        List<Duplex> idle = new ArrayList<>();
        for (int i = 0; i < options.count("idle", 0); i++) {
            idle.add(Api.SOCKET.connect(options.address()));
            PingPong pingPong = new PingPong(idle.get(i), ByteBuffer.allocate(64));
            for (int round = 0; round < IDLE_ROUNDS; round++) {
                pingPong.roundTrip();
                main.roundTrip();
            }
        }
        return idle;
    }

    private static long record(PingPong pingPong, Histogram times) throws IOException {
        long start = System.nanoTime();
        for (int i = 0; i < BATCH; i++) {
            pingPong.roundTrip();
            long end = System.nanoTime();
            times.recordValue(end - start);
            start = end;
        }
        return BATCH;
    }
}
