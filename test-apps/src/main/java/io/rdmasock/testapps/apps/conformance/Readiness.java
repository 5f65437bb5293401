package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.CHANNELS;
import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.MIXED;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.ScenarioContext.Ends;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Selectors and asynchronous channels. */
final class Readiness {
    private Readiness() {}

    /** The ready operations of a selector's one key. */
    static int ready(Selector selector) throws IOException {
        int[] ready = new int[1];
        selector.selectNow(key -> ready[0] |= key.readyOps());
        return ready[0];
    }

    @Scenario({CHANNELS, MIXED})
    static void selectionRepeatsWhileSomethingIsPending(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Selector selector = context.selector();
        ends.b().register(selector, OP_READ);
        context.see("idle", () -> ready(selector));
        ends.a().write(10);
        context.see("select", selector::select);
        context.see("again", () -> ready(selector));
        ends.b().read(4);
        context.see("partly read", () -> selector.select(key -> {}, 60_000));
        ends.b().read(100);
        context.see("drained", () -> selector.select(key -> {}, 20));
        ends.a().close();
        context.see("end", () -> selector.select(key -> {}));
        context.see("read", () -> ends.b().read(1));
        context.see("end again", () -> ready(selector));
    }

    @Scenario(CHANNELS)
    static void writableWhenIdleAndNotWhenFull(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Selector selector = context.selector();
        ends.a().register(selector, OP_READ | OP_WRITE);
        context.see("idle", () -> ready(selector));
        long start = ends.a().written;
        // A full stream can still get more room, as a kernel's buffers can grow. A selector must show only real room.
        Future<Integer> selecting;
        boolean seemedWritable;
        do {
            while (ends.a().write(1 << 20) > 0) {}
            seemedWritable = ready(selector) != 0;
            selecting = Tasks.call(() -> selector.select(key -> {}));
            context.settle();
            context.settle();
            seemedWritable |= selecting.isDone();
        } while (seemedWritable && Tasks.await(selecting) == 1 && ends.a().write(1 << 20) > 0);
        context.seen.add("writable without room=" + seemedWritable);
        ends.b().readUpTo(ends.a().written - start);
        context.seeResult("drained", selecting);
    }

    @Scenario(CHANNELS)
    static void aResetWithNoInterestDoesNotSelect(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Selector selector = context.selector();
        SelectionKey key = ends.b().register(selector, OP_READ);
        selector.selectNow();
        key.interestOps(0);
        ends.a().abort();
        long start = System.nanoTime();
        context.see("select", () -> selector.select(100));
        context.see("waited", () -> System.nanoTime() - start >= 99_000_000);
        key.interestOps(OP_READ);
        context.see("with interest", selector::select);
        context.see("read", () -> ends.b().read(1));
    }

    @Scenario(CHANNELS)
    static void theHandshakeDoesNotShow(ScenarioContext context) throws IOException {
        ServerSocket listener = context.listen();
        End client = context.connect(listener.getLocalSocketAddress());
        End server = context.accept(listener);
        Selector selector = context.selector();
        client.register(selector, OP_READ);
        int sightings = 0;
        for (int i = 0; i < 40; i++) {
            server.readUpTo(client.write(100));
            sightings += selector.select(2) + client.available() + server.available();
        }
        context.seen.add("sightings=" + sightings);
        client.channel().keyFor(selector).cancel();
        selector.selectNow();
        client.channel().configureBlocking(true);
        context.use(new Ends(client, server));
    }

    @Scenario(CHANNELS)
    static void wakeupInterruptAndCloseEndASelect(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Selector selector = context.selector();
        ends.b().register(selector, OP_READ);
        for (int i = 0; i < 50; i++) {
            ends.a().write(1);
            selector.select(key -> {});
            ends.b().read(1);
        }
        context.see("woken before", selector.wakeup()::select);
        Future<Integer> woken = context.blocked(selector::select);
        selector.wakeup();
        context.seeResult("woken", woken);
        FutureTask<Integer> interrupted = new FutureTask<>(selector::select);
        Tasks.start(interrupted).interrupt();
        context.seeResult("interrupted", interrupted);
        Future<Integer> closed = context.blocked(selector::select);
        selector.close();
        context.seeResult("closed", closed);
    }

    @Scenario(MIXED)
    static void aChannelMovesBetweenSelectorsAndBackToBlocking(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        List<Selector> selectors = List.of(context.selector(), context.selector());
        List<Future<Integer>> selecting = new ArrayList<>();
        for (Selector selector : selectors) {
            ends.b().register(selector, OP_READ);
            selecting.add(context.blocked(selector::select));
        }
        ends.a().write(10);
        selecting.forEach(task -> context.seeResult("each", task));
        selectors.get(0).close();
        ends.b().channel().keyFor(selectors.get(1)).cancel();
        context.see("cancelled", () -> ready(selectors.get(1)));
        ends.b().channel().configureBlocking(true);
        Future<Long> reading = context.blocked(() -> ends.b().readUpTo(20));
        ends.a().write(10);
        context.seeResult("read", reading);
    }

    @Scenario(CHANNELS)
    static void aBusyChannelHidesNoOther(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Selector selector = context.selector();
        ends.b().register(selector, OP_WRITE);
        ServerSocketChannel listener = context.listen().getChannel();
        SelectionKey accepting = listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        for (int i = 0; i < 1000; i++) {
            selector.selectNow();
        }
        context.connect(listener.getLocalAddress());
        context.settle();
        selector.selectNow();
        context.see("acceptable", () -> selector.selectedKeys().contains(accepting));
    }

    @Scenario(MIXED)
    static void asynchronousReadsTimeOutAndEndWithTheChannel(ScenarioContext context) throws Exception {
        ServerSocket listener = context.listen();
        AsynchronousSocketChannel channel = context.own(AsynchronousSocketChannel.open());
        channel.connect(listener.getLocalSocketAddress()).get();
        End peer = context.accept(listener);
        context.settle();
        ByteBuffer room = ByteBuffer.allocate(1 << 20);
        context.seeCarried("read", room.capacity(), () -> {
            peer.write(room.capacity());
            while (room.hasRemaining()) {
                channel.read(room).get();
            }
            End.BYTES.check(0, room.flip());
            return room.limit();
        });
        Future<Integer> pending = channel.read(room.clear());
        context.settle();
        context.see("pending", () -> !pending.isDone());
        channel.close();
        context.seeResult("closed", pending);
        context.see("peer", () -> peer.read(1));
    }
}
