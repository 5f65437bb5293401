package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Makes a fixed number of round trips on each connection, with a thread for each, and exits. */
public final class Job {
    private Job() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        long start = System.nanoTime();
        List<Future<Boolean>> players = new ArrayList<>();
        try (Duplex.Listener listener = options.isClient() ? null : options.listen()) {
            while (players.size() < options.count("connections", 1)) {
                Duplex duplex = listener == null ? options.connect() : listener.accept();
                players.add(Tasks.run(() -> play(duplex, options)));
            }
        }
        for (Future<Boolean> player : players) {
            Tasks.await(player);
        }
        printCost(start);
    }

    private static void play(Duplex duplex, Options options) throws IOException {
        try (duplex) {
            PingPong pingPong = new PingPong(duplex, ByteBuffer.allocate(options.count("size", 64)));
            if (!options.isClient()) {
                pingPong.answer();
                return;
            }
            long pauseNanos = TimeUnit.MICROSECONDS.toNanos(options.number("pauseMicros", 0));
            for (int left = options.count("trips", 1); left > 1; left--) {
                pingPong.roundTrip();
                LockSupport.parkNanos(pauseNanos);
            }
            pingPong.finish();
        }
    }

    /** Prints the time since the start, and the CPU time of the whole process. */
    public static void printCost(long startNanos) {
        long nanos = System.nanoTime() - startNanos;
        long cpuNanos =
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
        System.out.println("nanos " + nanos);
        System.out.println("cpuNanos " + cpuNanos);
    }
}
