package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.Scene.Cast.CHANNELS;
import static io.rdmasock.testapps.apps.conformance.Scene.Cast.MIXED;
import static java.nio.channels.SelectionKey.OP_READ;
import static java.nio.channels.SelectionKey.OP_WRITE;

import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.Scene.Ends;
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
    static void selectionRepeatsWhileSomethingIsPending(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Selector selector = scene.selector();
        ends.b().register(selector, OP_READ);
        scene.see("idle", () -> ready(selector));
        ends.a().write(10);
        scene.see("select", selector::select);
        scene.see("again", () -> ready(selector));
        ends.b().read(4);
        scene.see("partly read", () -> selector.select(key -> {}, 60_000));
        ends.b().read(100);
        scene.see("drained", () -> selector.select(key -> {}, 20));
        ends.a().close();
        scene.see("end", () -> selector.select(key -> {}));
        scene.see("read", () -> ends.b().read(1));
        scene.see("end again", () -> ready(selector));
    }

    @Scenario(CHANNELS)
    static void writableWhenIdleAndNotWhenFull(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Selector selector = scene.selector();
        ends.a().register(selector, OP_READ | OP_WRITE);
        scene.see("idle", () -> ready(selector));
        long start = ends.a().written;
        do {
            while (ends.a().write(1 << 20) > 0) {}
            scene.settle();
            scene.settle();
        } while (ends.a().write(1 << 20) > 0);
        scene.see("full", () -> ready(selector));
        Future<Integer> selecting = scene.blocked(selector::select);
        ends.b().readUpTo(ends.a().written - start);
        scene.seeResult("drained", selecting);
    }

    @Scenario(CHANNELS)
    static void aResetWithNoInterestDoesNotSelect(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Selector selector = scene.selector();
        SelectionKey key = ends.b().register(selector, OP_READ);
        selector.selectNow();
        key.interestOps(0);
        ends.a().abort();
        long start = System.nanoTime();
        scene.see("select", () -> selector.select(100));
        scene.see("waited", () -> System.nanoTime() - start >= 99_000_000);
        key.interestOps(OP_READ);
        scene.see("with interest", selector::select);
        scene.see("read", () -> ends.b().read(1));
    }

    @Scenario(CHANNELS)
    static void theHandshakeDoesNotShow(Scene scene) throws IOException {
        ServerSocket listener = scene.listen();
        End client = scene.connect(listener.getLocalSocketAddress());
        End server = scene.accept(listener);
        Selector selector = scene.selector();
        client.register(selector, OP_READ);
        int sightings = 0;
        for (int i = 0; i < 40; i++) {
            server.readUpTo(client.write(100));
            sightings += selector.select(2) + client.available() + server.available();
        }
        scene.seen.add("sightings=" + sightings);
        client.channel().keyFor(selector).cancel();
        selector.selectNow();
        client.channel().configureBlocking(true);
        scene.use(new Ends(client, server));
    }

    @Scenario(CHANNELS)
    static void wakeupInterruptAndCloseEndASelect(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Selector selector = scene.selector();
        ends.b().register(selector, OP_READ);
        for (int i = 0; i < 50; i++) {
            ends.a().write(1);
            selector.select(key -> {});
            ends.b().read(1);
        }
        scene.see("woken before", selector.wakeup()::select);
        Future<Integer> woken = scene.blocked(selector::select);
        selector.wakeup();
        scene.seeResult("woken", woken);
        FutureTask<Integer> interrupted = new FutureTask<>(selector::select);
        Tasks.start(interrupted).interrupt();
        scene.seeResult("interrupted", interrupted);
        Future<Integer> closed = scene.blocked(selector::select);
        selector.close();
        scene.seeResult("closed", closed);
    }

    @Scenario(MIXED)
    static void aChannelMovesBetweenSelectorsAndBackToBlocking(Scene scene) throws IOException {
        Ends ends = scene.pair();
        List<Selector> selectors = List.of(scene.selector(), scene.selector());
        List<Future<Integer>> selecting = new ArrayList<>();
        for (Selector selector : selectors) {
            ends.b().register(selector, OP_READ);
            selecting.add(scene.blocked(selector::select));
        }
        ends.a().write(10);
        selecting.forEach(task -> scene.seeResult("each", task));
        selectors.get(0).close();
        ends.b().channel().keyFor(selectors.get(1)).cancel();
        scene.see("cancelled", () -> ready(selectors.get(1)));
        ends.b().channel().configureBlocking(true);
        Future<Long> reading = scene.blocked(() -> ends.b().readUpTo(20));
        ends.a().write(10);
        scene.seeResult("read", reading);
    }

    @Scenario(CHANNELS)
    static void aBusyChannelHidesNoOther(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Selector selector = scene.selector();
        ends.b().register(selector, OP_WRITE);
        ServerSocketChannel listener = scene.listen().getChannel();
        SelectionKey accepting = listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        for (int i = 0; i < 1000; i++) {
            selector.selectNow();
        }
        scene.connect(listener.getLocalAddress());
        scene.settle();
        selector.selectNow();
        scene.see("acceptable", () -> selector.selectedKeys().contains(accepting));
    }

    @Scenario(MIXED)
    static void asynchronousReadsTimeOutAndEndWithTheChannel(Scene scene) throws Exception {
        ServerSocket listener = scene.listen();
        AsynchronousSocketChannel channel = scene.own(AsynchronousSocketChannel.open());
        channel.connect(listener.getLocalSocketAddress()).get();
        End peer = scene.accept(listener);
        scene.settle();
        ByteBuffer room = ByteBuffer.allocate(1 << 20);
        scene.seeCarried("read", room.capacity(), () -> {
            peer.write(room.capacity());
            while (room.hasRemaining()) {
                channel.read(room).get();
            }
            End.BYTES.check(0, room.flip());
            return room.limit();
        });
        Future<Integer> pending = channel.read(room.clear());
        scene.settle();
        scene.see("pending", () -> !pending.isDone());
        channel.close();
        scene.seeResult("closed", pending);
        scene.see("peer", () -> peer.read(1));
    }
}
