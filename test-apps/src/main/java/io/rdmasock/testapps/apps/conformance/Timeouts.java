package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.CHANNELS;
import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.SOCKETS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.ScenarioContext.Ends;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.CompletionHandler;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Calls that have a time limit: timed reads and selects, and a close with a positive SO_LINGER. */
final class Timeouts {
    private static final int TIMEOUT_MILLIS = 50;
    /** Far above any delay of a busy machine, and far below the spin that the test of time-outs sets. */
    private static final int LATE_MILLIS = 20_000;

    private static final int LINGER_SECONDS = 4;

    private Timeouts() {}

    @Scenario({SOCKETS, CHANNELS})
    static void timedReadKeepsItsTimeout(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.b().socket.setSoTimeout(TIMEOUT_MILLIS);
        seeTimed(context, "read", () -> ends.b().socket.getInputStream().read());
    }

    @Scenario(CHANNELS)
    static void timedSelectKeepsItsTimeout(ScenarioContext context) throws IOException {
        Selector selector = context.selector();
        context.pair().b().register(selector, SelectionKey.OP_READ);
        seeTimed(context, "select", () -> selector.select(TIMEOUT_MILLIS));
    }

    @Scenario(CHANNELS)
    static void timedAsynchronousReadKeepsItsTimeout(ScenarioContext context) throws IOException {
        ServerSocket listener = context.listen();
        AsynchronousSocketChannel channel = context.own(AsynchronousSocketChannel.open());
        Future<?> connecting = channel.connect(listener.getLocalSocketAddress());
        End peer = context.accept(listener);
        Tasks.await(connecting);
        peer.readUpTo(Tasks.await(channel.write(End.BYTES.piece(0, 10, false))));
        peer.write(1);
        Tasks.await(channel.read(ByteBuffer.allocate(1)));
        context.settle();
        seeTimed(context, "read", () -> {
            CompletableFuture<Integer> result = new CompletableFuture<>();
            channel.read(ByteBuffer.allocate(1), TIMEOUT_MILLIS, MILLISECONDS, result, new Completion());
            return result.get();
        });
    }

    private static final class Completion implements CompletionHandler<Integer, CompletableFuture<Integer>> {
        @Override
        public void completed(Integer count, CompletableFuture<Integer> result) {
            result.complete(count);
        }

        @Override
        public void failed(Throwable failure, CompletableFuture<Integer> result) {
            result.completeExceptionally(failure);
        }
    }

    private static void seeTimed(ScenarioContext context, String label, Callable<?> call) {
        long start = System.nanoTime();
        context.see(label, call);
        long millis = millisSince(start);
        // The JDK's selector rounds its time-out to whole milliseconds.
        context.seen.add("early=" + (millis < TIMEOUT_MILLIS - 2) + " late=" + (millis > LATE_MILLIS));
    }

    @Scenario({SOCKETS, CHANNELS})
    static void lingerBlocksCloseOnceWhileThePeerReadsNothing(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.a().socket.setSoLinger(true, LINGER_SECONDS);
        ends.a().write(2 << 20);
        long start = System.nanoTime();
        ends.a().close();
        long millis = millisSince(start);
        long expected = LINGER_SECONDS * 1000L;
        context.seen.add("early=" + (millis < expected - 500) + " twice=" + (millis > 2 * expected - 100));
        context.see("read", ends.b()::readAll);
    }

    @Scenario({SOCKETS, CHANNELS})
    static void lingerEndsWhenThePeerHasTheBytes(ScenarioContext context) throws IOException {
        for (int bytes : new int[] {100, 2 << 20}) {
            Ends ends = context.pair();
            ends.a().socket.setSoLinger(true, 3 * LATE_MILLIS / 1000);
            ends.a().write(bytes);
            long start = System.nanoTime();
            Future<Boolean> closing = Tasks.run(ends.a()::close);
            if (bytes == 100) {
                // A few bytes fit the peer's receive buffer, so the close need not wait for a read.
                Tasks.await(closing);
            }
            context.settle();
            context.see("read", ends.b()::readAll);
            context.seeResult("close", closing);
            context.seen.add("late=" + (millisSince(start) > LATE_MILLIS));
        }
    }

    private static long millisSince(long startNanos) {
        return NANOSECONDS.toMillis(System.nanoTime() - startNanos);
    }
}
