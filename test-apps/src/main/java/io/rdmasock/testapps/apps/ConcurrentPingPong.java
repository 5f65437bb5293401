package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;

/** Measures round trips on many busy connections, each with a thread at both ends. */
public final class ConcurrentPingPong {
    private static final int SOLO_TRIPS = 20;

    private ConcurrentPingPong() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        int connections = options.count("connections", 64);
        List<Future<Boolean>> players = new ArrayList<>();
        if (options.isClient()) {
            call(options, connections, players);
        } else {
            try (Duplex.Listener listener = options.listen()) {
                for (int i = 0; i < connections; i++) {
                    PingPong pingPong = new PingPong(listener.accept(), ByteBuffer.allocate(64));
                    players.add(Tasks.run(pingPong::answer));
                }
            }
        }
        for (Future<Boolean> player : players) {
            Tasks.await(player);
        }
    }

    private static void call(Options options, int connections, List<Future<Boolean>> players) throws IOException {
        List<PingPong> callers = new ArrayList<>();
        while (callers.size() < connections) {
            callers.add(new PingPong(options.connect(), ByteBuffer.allocate(64)));
        }
        // With all threads busy, the JIT compiler and the agent get a hundredth of the CPU, so one thread warms up
        // first.
        if (options.has("soloMillis")) {
            Window.repeat(
                    () -> callInTurn(callers),
                    System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(options.number("soloMillis", 0)));
        }
        LongAdder trips = new LongAdder();
        AtomicBoolean over = new AtomicBoolean();
        // Thousands of busy threads would leave no CPU for starting the rest.
        CountDownLatch started = new CountDownLatch(callers.size());
        for (PingPong pingPong : callers) {
            players.add(Tasks.run(() -> {
                started.countDown();
                started.await();
                while (!over.get()) {
                    pingPong.roundTrip();
                    trips.increment();
                }
                pingPong.finish();
            }));
        }
        new Window(options).watch(trips);
        over.set(true);
    }

    private static long callInTurn(List<PingPong> callers) throws IOException {
        for (PingPong caller : callers) {
            for (int i = 0; i < SOLO_TRIPS; i++) {
                caller.roundTrip();
            }
        }
        return (long) callers.size() * SOLO_TRIPS;
    }
}
