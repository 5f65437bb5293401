package io.rdmasock.testapps.apps.conformance;

import io.rdmasock.testapps.apps.SeededBytes;
import java.io.IOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** A seeded sequence of calls on the two ends of a non-blocking connection. */
final class RandomSequence {
    private static final int STEPS = 40;
    /** Little enough in all that no write is ever short, which would depend on buffer sizes. */
    private static final int MAX_WRITE = 3000;

    private static final long ARRIVAL_NANOS = TimeUnit.SECONDS.toNanos(20);

    private final SplittableRandom random;

    RandomSequence(long seed) {
        random = new SplittableRandom(seed);
    }

    void play(ScenarioContext context) throws IOException {
        ScenarioContext.Ends pair = context.pair();
        List<End> ends = List.of(pair.a(), pair.b());
        List<Selector> selectors = List.of(context.selector(), context.selector());
        for (int side = 0; side < 2; side++) {
            ends.get(side).register(selectors.get(side), SelectionKey.OP_READ | SelectionKey.OP_WRITE);
        }
        for (int step = 0; step < STEPS; step++) {
            int side = random.nextInt(2);
            int choice = random.nextInt(100);
            int size = SeededBytes.anySize(random, MAX_WRITE);
            if (ends.get(side).channel().isOpen()) {
                act(
                        context,
                        side == 0 ? "a." : "b.",
                        ends.get(side),
                        ends.get(1 - side),
                        selectors.get(side),
                        choice,
                        size);
            }
        }
    }

    private static void act(
            ScenarioContext context, String name, End end, End peer, Selector selector, int choice, int size)
            throws IOException {
        if (choice < 30) {
            context.see(name + "write", () -> end.write(size));
            awaitArrival(context, end, peer);
        } else if (choice < 60) {
            context.see(name + "read", () -> end.read(size));
        } else if (choice < 72) {
            context.see(name + "available", end::available);
        } else if (choice < 90) {
            context.see(name + "select", () -> Readiness.ready(selector));
        } else {
            if (choice < 94) {
                context.seeDone(name + "shutdownOutput", end.channel()::shutdownOutput);
            } else if (choice < 96) {
                context.seeDone(name + "shutdownInput", end.channel()::shutdownInput);
            } else {
                selector.close();
                context.seeDone(name + (choice < 99 ? "close" : "abort"), choice < 99 ? end::close : end::abort);
            }
            context.settle();
        }
    }

    private static void awaitArrival(ScenarioContext context, End from, End to) throws IOException {
        if (!to.channel().isOpen() || to.socket.isInputShutdown()) {
            context.settle();
            return;
        }
        long deadline = System.nanoTime() + ARRIVAL_NANOS;
        while (to.available() < from.written - to.received && System.nanoTime() < deadline) {
            LockSupport.parkNanos(100_000);
        }
    }
}
