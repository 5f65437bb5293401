package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.Scene.Cast.CHANNELS;
import static io.rdmasock.testapps.apps.conformance.Scene.Cast.SOCKETS;

import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.Scene.Ends;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/** How connections end. */
final class Endings {
    private Endings() {}

    @Scenario
    static void lingerZeroResetsAfterTheBytesBeforeIt(Scene scene) throws IOException {
        Ends ends = scene.pair();
        ends.a().write(100);
        scene.settle();
        ends.a().abort();
        scene.settle();
        scene.see("read", () -> ends.b().read(1000));
        scene.see("available", ends.b()::available);
        scene.see("read", () -> ends.b().read(1000));
        scene.see("again", () -> ends.b().read(1000));
        scene.see("write", () -> ends.b().write(1));
    }

    @Scenario
    static void aResetSeenByAWriteLeavesReadsToDrain(Scene scene) throws IOException {
        Ends ends = scene.pair();
        ends.b().write(100);
        scene.settle();
        ends.b().abort();
        scene.settle();
        scene.see("write", () -> ends.a().write(1));
        scene.see("again", () -> ends.a().write(1));
        scene.see("read", () -> ends.a().read(1000));
        scene.see("read", () -> ends.a().read(1000));
    }

    @Scenario
    static void aResetWakesABlockedReader(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Future<Integer> reading = scene.blocked(() -> ends.b().read(1));
        ends.a().abort();
        scene.seeResult("read", reading);
    }

    @Scenario
    static void closingWithUnreadData(Scene scene) throws IOException {
        Ends ends = scene.pair();
        ends.b().write(100);
        scene.settle();
        ends.a().close();
        scene.settle();
        scene.see("read", () -> ends.b().read(1));
        scene.see("write", () -> ends.b().write(1));
    }

    @Scenario
    static void afterThePeerClosesOneWriteSucceeds(Scene scene) throws IOException {
        Ends ends = scene.pair();
        ends.a().close();
        for (int i = 0; i < 3; i++) {
            scene.settle();
            scene.see("write", () -> ends.b().write(10));
        }
        scene.see("read", () -> ends.b().read(1));
    }

    @Scenario
    static void megabytesWrittenBeforeCloseStillArrive(Scene scene) throws IOException {
        Ends ends = scene.pair();
        ends.a().write(2 << 20);
        ends.a().close();
        scene.settle();
        scene.see("read", ends.b()::readAll);
    }

    @Scenario
    static void aPositiveLingerDeliversEverything(Scene scene) throws IOException {
        Ends ends = scene.pair();
        ends.a().socket.setSoLinger(true, 60);
        ends.a().write(2 << 20);
        Future<Boolean> closing = Tasks.run(ends.a()::close);
        Ends other = scene.pair();
        scene.seeDone("another socket", other.a()::close);
        scene.see("read", ends.b()::readAll);
        scene.seeResult("close", closing);
    }

    @Scenario
    static void theEndFollowsAllDataAndTheOtherDirectionStaysOpen(Scene scene) throws IOException {
        Ends ends = scene.pair();
        ends.a().write(300_000);
        ends.a().socket.shutdownOutput();
        scene.see("write", () -> ends.a().write(1));
        scene.see("read", ends.b()::readAll);
        scene.see("available", ends.b()::available);
        scene.seeCarried("back", 300_000, () -> ends.a().readUpTo(ends.b().write(300_000)));
        ends.b().close();
        scene.see("end", () -> ends.a().read(1));
    }

    @Scenario
    static void shutdownInputWakesAReaderAndThePeerStillWrites(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Future<Integer> reading = scene.blocked(() -> ends.a().read(1));
        ends.a().socket.shutdownInput();
        scene.seeResult("read", reading);
        for (int i = 0; i < 3; i++) {
            scene.see("write", () -> ends.b().write(1000));
            scene.settle();
        }
        scene.see("available", ends.a()::available);
        scene.see("other way", () -> ends.b().readUpTo(ends.a().write(10)));
    }

    @Scenario(SOCKETS)
    static void shutdownOutputFailsABlockedWriter(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Future<Boolean> writing = scene.blocked(ends.a()::flood);
        ends.a().socket.shutdownOutput();
        scene.seeResult("write", writing);
        scene.see("all that was taken", () -> ends.b().readAll() >= ends.a().written - (1 << 20));
    }

    @Scenario({SOCKETS, CHANNELS})
    static void closeWakesABlockedReaderAndWriter(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Future<Integer> reading = scene.blocked(() -> ends.a().read(1));
        Future<Boolean> writing = scene.blocked(() -> {
            try {
                return ends.a().flood();
            } catch (ClosedChannelException | SocketException closed) {
                return false;
            }
        });
        ends.a().close();
        scene.seeResult("read", reading);
        scene.seeResult("write", writing);
    }

    @Scenario(CHANNELS)
    static void closingARegisteredChannelEndsTheStreamBeforeTheNextSelect(Scene scene) throws IOException {
        Ends ends = scene.pair();
        Selector selector = scene.selector();
        ends.a().register(selector, SelectionKey.OP_READ);
        selector.selectNow();
        ends.a().write(10);
        ends.a().close();
        scene.see("read", ends.b()::readAll);
    }

    @Scenario
    static void closingAListenerResetsWhatItNeverAccepted(Scene scene) throws IOException {
        ServerSocket listener = scene.listen();
        End waiting = scene.connect(listener.getLocalSocketAddress());
        listener.close();
        scene.see("read", () -> waiting.read(1));
        scene.see("connect", () -> scene.connect(listener.getLocalSocketAddress()));
    }

    @Scenario(SOCKETS)
    static void aForgottenSocketIsClosedByItsCleaner(Scene scene) throws IOException {
        End kept = acceptFromForgottenSocket(scene);
        Future<Integer> reading = Tasks.call(() -> kept.read(1));
        for (int i = 0; i < 100 && !reading.isDone(); i++) {
            System.gc();
            scene.settle();
        }
        scene.seeResult("read", reading);
    }

    private static End acceptFromForgottenSocket(Scene scene) throws IOException {
        ServerSocket listener = scene.listen();
        End forgotten = new End(new Socket(listener.getInetAddress(), listener.getLocalPort()));
        return scene.use(new Ends(forgotten, scene.accept(listener))).b();
    }

    /** Descriptors and mappings are used again at once, so a late access would show as another's wrong bytes. */
    @Scenario({SOCKETS, CHANNELS})
    static void closeRacesWithTraffic(Scene scene) throws IOException {
        for (int round = 0; round < scene.options.count("races", 10); round++) {
            Ends ends = scene.pair();
            List<Future<?>> busy = new ArrayList<>();
            for (End end : List.of(ends.a(), ends.b())) {
                busy.add(Tasks.call(() -> untilItFails(end::flood)));
                busy.add(Tasks.call(() -> untilItFails(end::readAll)));
            }
            LockSupport.parkNanos(round * 300_000L);
            ends.a().close();
            ends.b().close();
            for (Future<?> task : busy) {
                Tasks.await(task);
            }
        }
        scene.see("survived", () -> true);
    }

    private static boolean untilItFails(Callable<?> work) throws Exception {
        try {
            work.call();
            return true;
        } catch (IOException closed) {
            return false;
        }
    }
}
