package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.CHANNELS;
import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.SOCKETS;

import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.ScenarioContext.Ends;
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
    static void lingerZeroResetsAfterTheBytesBeforeIt(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.a().write(100);
        context.settle();
        ends.a().abort();
        context.settle();
        context.see("read", () -> ends.b().read(1000));
        context.see("available", ends.b()::available);
        context.see("read", () -> ends.b().read(1000));
        context.see("again", () -> ends.b().read(1000));
        context.see("write", () -> ends.b().write(1));
    }

    @Scenario
    static void aResetSeenByAWriteLeavesReadsToDrain(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.b().write(100);
        context.settle();
        ends.b().abort();
        context.settle();
        context.see("write", () -> ends.a().write(1));
        context.see("again", () -> ends.a().write(1));
        context.see("read", () -> ends.a().read(1000));
        context.see("read", () -> ends.a().read(1000));
    }

    @Scenario
    static void aResetWakesABlockedReader(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Future<Integer> reading = context.blocked(() -> ends.b().read(1));
        ends.a().abort();
        context.seeResult("read", reading);
    }

    @Scenario
    static void closingWithUnreadData(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.b().write(100);
        context.settle();
        ends.a().close();
        context.settle();
        context.see("read", () -> ends.b().read(1));
        context.see("write", () -> ends.b().write(1));
    }

    @Scenario
    static void afterThePeerClosesOneWriteSucceeds(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.a().close();
        for (int i = 0; i < 3; i++) {
            context.settle();
            context.see("write", () -> ends.b().write(10));
        }
        context.see("read", () -> ends.b().read(1));
    }

    @Scenario
    static void megabytesWrittenBeforeCloseStillArrive(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.a().write(2 << 20);
        ends.a().close();
        context.settle();
        context.see("read", ends.b()::readAll);
    }

    @Scenario
    static void aPositiveLingerDeliversEverything(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.a().socket.setSoLinger(true, 60);
        ends.a().write(2 << 20);
        Future<Boolean> closing = Tasks.run(ends.a()::close);
        Ends other = context.pair();
        context.seeDone("another socket", other.a()::close);
        context.see("read", ends.b()::readAll);
        context.seeResult("close", closing);
    }

    @Scenario
    static void theEndFollowsAllDataAndTheOtherDirectionStaysOpen(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        ends.a().write(300_000);
        ends.a().socket.shutdownOutput();
        context.see("write", () -> ends.a().write(1));
        context.see("read", ends.b()::readAll);
        context.see("available", ends.b()::available);
        context.seeCarried("back", 300_000, () -> ends.a().readUpTo(ends.b().write(300_000)));
        ends.b().close();
        context.see("end", () -> ends.a().read(1));
    }

    @Scenario
    static void shutdownInputWakesAReaderAndThePeerStillWrites(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Future<Integer> reading = context.blocked(() -> ends.a().read(1));
        ends.a().socket.shutdownInput();
        context.seeResult("read", reading);
        for (int i = 0; i < 3; i++) {
            context.see("write", () -> ends.b().write(1000));
            context.settle();
        }
        context.see("available", ends.a()::available);
        context.see("other way", () -> ends.b().readUpTo(ends.a().write(10)));
    }

    @Scenario(SOCKETS)
    static void shutdownOutputFailsABlockedWriter(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Future<Boolean> writing = context.blocked(ends.a()::flood);
        ends.a().socket.shutdownOutput();
        context.seeResult("write", writing);
        context.see("all that was taken", () -> {
            ends.b().readAll();
            return ends.b().received >= ends.a().written;
        });
    }

    @Scenario({SOCKETS, CHANNELS})
    static void closeWakesABlockedReaderAndWriter(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Future<Integer> reading = context.blocked(() -> ends.a().read(1));
        Future<Boolean> writing = context.blocked(() -> {
            try {
                return ends.a().flood();
            } catch (ClosedChannelException | SocketException closed) {
                return false;
            }
        });
        ends.a().close();
        context.seeResult("read", reading);
        context.seeResult("write", writing);
    }

    @Scenario(CHANNELS)
    static void closingARegisteredChannelEndsTheStreamBeforeTheNextSelect(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        Selector selector = context.selector();
        ends.a().register(selector, SelectionKey.OP_READ);
        selector.selectNow();
        ends.a().write(10);
        ends.a().close();
        context.see("read", ends.b()::readAll);
    }

    @Scenario
    static void closingAListenerResetsWhatItNeverAccepted(ScenarioContext context) throws IOException {
        ServerSocket listener = context.listen();
        End waiting = context.connect(listener.getLocalSocketAddress());
        listener.close();
        context.see("read", () -> waiting.read(1));
        context.see("connect", () -> context.connect(listener.getLocalSocketAddress()));
    }

    @Scenario(SOCKETS)
    static void aForgottenSocketIsClosedByItsCleaner(ScenarioContext context) throws IOException {
        End kept = acceptFromForgottenSocket(context);
        Future<Integer> reading = Tasks.call(() -> kept.read(1));
        for (int i = 0; i < 100 && !reading.isDone(); i++) {
            System.gc();
            context.settle();
        }
        context.seeResult("read", reading);
    }

    private static End acceptFromForgottenSocket(ScenarioContext context) throws IOException {
        ServerSocket listener = context.listen();
        End forgotten = new End(new Socket(listener.getInetAddress(), listener.getLocalPort()));
        return context.use(new Ends(forgotten, context.accept(listener))).b();
    }

    /** Descriptors and mappings are used again at once, so a late access would show as another's wrong bytes. */
    @Scenario({SOCKETS, CHANNELS})
    static void closeRacesWithTraffic(ScenarioContext context) throws IOException {
        for (int round = 0; round < context.options.count("races", 10); round++) {
            Ends ends = context.pair();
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
        context.see("survived", () -> true);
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
