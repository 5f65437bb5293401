package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;

/** Measures round trips on many busy connections, each with a thread at both ends. */
public final class Crowd {
    private Crowd() {}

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
        // Many threads leave a JVM's own start-up work little time, so they start after it.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(options.number("restMillis", 0)));
        LongAdder trips = new LongAdder();
        AtomicBoolean over = new AtomicBoolean();
        for (int i = 0; i < connections; i++) {
            PingPong pingPong = new PingPong(options.connect(), ByteBuffer.allocate(64));
            players.add(Tasks.run(() -> {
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
}
