package io.rdmasock.testapps.apps.conformance;

import static io.rdmasock.testapps.apps.conformance.ScenarioContext.SocketTypes.CHANNELS;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.nio.file.ExtendedOpenOption;
import io.rdmasock.testapps.apps.Tasks;
import io.rdmasock.testapps.apps.conformance.Conformance.Scenario;
import io.rdmasock.testapps.apps.conformance.ScenarioContext.Ends;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** transferTo and transferFrom, in each state of the socket, the file and the thread. */
final class FileTransfers {
    /** More than TCP or a link holds for a peer that does not read. */
    private static final int LARGE_BYTES = 64 << 20;

    /** On JDK 17 and 21, sendfile goes on after a close of the socket, until the peer has read all. */
    private static final int FIRST_JDK_WHOSE_CLOSE_ENDS_SENDFILE = 25;

    private FileTransfers() {}

    /** Something that happens before or during a transfer on end a. */
    private enum Event {
        SHUT_OUTPUT,
        SHUT_INPUT,
        CLOSE_SOCKET,
        CLOSE_FILE,
        RESET,
        INTERRUPT;

        void happen(Ends ends, FileChannel file, Thread transferring) throws IOException {
            switch (this) {
                case SHUT_OUTPUT -> ends.a().socket.shutdownOutput();
                case SHUT_INPUT -> ends.a().socket.shutdownInput();
                case CLOSE_SOCKET -> ends.a().close();
                case CLOSE_FILE -> file.close();
                case RESET -> ends.b().abort();
                case INTERRUPT -> transferring.interrupt();
            }
        }
    }

    @Scenario(CHANNELS)
    static void transferToSendsADirectIoFileFromAnyOffset(ScenarioContext context) throws IOException {
        Path path = Files.createTempFile("conformance", "");
        FileChannel ordinary = context.own(FileChannel.open(path, READ, WRITE));
        FileChannel file;
        try {
            file = context.own(FileChannel.open(path, READ, ExtendedOpenOption.DIRECT));
        } catch (IOException | UnsupportedOperationException e) {
            context.seen.add("the temporary folder has no direct I/O");
            return;
        } finally {
            Files.delete(path);
        }
        ordinary.write(End.BYTES.piece(0, 1_000_001, false));
        Ends ends = context.pair();
        int[][] ranges = {{0, 64 << 10}, {4096, 512 << 10}, {1, 300_000}, {4095, 20_002}, {700_001, 300_000}};
        for (int[] range : ranges) {
            ends.b().received = range[0];
            Future<Long> reading = Tasks.call(() -> ends.b().readUpTo(range[1]));
            context.seeCarried("sent", Math.max(range[1], 64 << 10), () -> {
                long sent = 0;
                for (int i = 0; i < 1000 && sent < range[1]; i++) {
                    sent += file.transferTo(
                            range[0] + sent, range[1] - sent, ends.a().channel());
                }
                return sent + " " + Tasks.await(reading);
            });
        }
    }

    @Scenario(CHANNELS)
    static void aTransferAfterEachEvent(ScenarioContext context) throws IOException {
        for (Event event : Event.values()) {
            for (String call : List.of("to", "toNonBlocking", "from")) {
                Ends ends = context.pair();
                FileChannel file = largeFile(context);
                SocketChannel socket = ends.a().channel();
                socket.configureBlocking(!call.equals("toNonBlocking"));
                if (call.equals("from")) {
                    context.awaitAvailable(ends.a(), ends.b().write(50));
                }
                context.seeResult(event + " " + call, Tasks.call(() -> {
                    event.happen(ends, file, Thread.currentThread());
                    if (event == Event.RESET) {
                        context.settle();
                    }
                    return call.equals("from") ? file.transferFrom(socket, 0, 50) : file.transferTo(0, 50, socket);
                }));
                seeOpen(context, socket, file);
            }
        }
    }

    @Scenario(CHANNELS)
    static void transferToMeetsAnEventWhileItBlocks(ScenarioContext context) throws IOException {
        for (Event event :
                List.of(Event.SHUT_OUTPUT, Event.CLOSE_FILE, Event.RESET, Event.INTERRUPT, Event.CLOSE_SOCKET)) {
            if (event == Event.CLOSE_SOCKET && Runtime.version().feature() < FIRST_JDK_WHOSE_CLOSE_ENDS_SENDFILE) {
                continue;
            }
            Ends ends = context.pair();
            FileChannel file = largeFile(context);
            SocketChannel socket = ends.a().channel();
            during(
                    context,
                    event,
                    ends,
                    file,
                    () -> {
                        long sent = file.transferTo(0, LARGE_BYTES, socket);
                        return sent > 0 && sent < LARGE_BYTES ? "partial" : sent;
                    },
                    () -> context.awaitAvailable(ends.b(), 1));
            if (event == Event.RESET) {
                context.see("next", () -> file.transferTo(0, 50, socket));
            }
            // Left full and unread through the next events, the connection would go back to TCP.
            ends.b().close();
        }
    }

    @Scenario(CHANNELS)
    static void anEventWhileTransferFromBlocks(ScenarioContext context) throws IOException {
        for (Event event : List.of(Event.SHUT_INPUT, Event.CLOSE_SOCKET, Event.RESET, Event.INTERRUPT)) {
            Ends ends = context.pair();
            FileChannel file = context.newFile();
            during(context, event, ends, file, () -> file.transferFrom(ends.a().channel(), 0, 50), context::settle);
        }
    }

    private interface Wait {
        void await() throws IOException;
    }

    private static void during(
            ScenarioContext context, Event event, Ends ends, FileChannel file, Callable<Object> transfer, Wait started)
            throws IOException {
        FutureTask<Object> task = new FutureTask<>(transfer);
        Thread thread = Tasks.start(task);
        started.await();
        for (int i = 0; i < 4; i++) {
            context.settle();
        }
        context.see("blocked", () -> !task.isDone());
        event.happen(ends, file, thread);
        context.seeResult(event.toString(), task);
        seeOpen(context, ends.a().channel(), file);
    }

    @Scenario(CHANNELS)
    static void aNonBlockingTransferIsPartialAndThenZero(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        FileChannel file = largeFile(context);
        SocketChannel socket = ends.a().channel();
        socket.configureBlocking(false);
        context.see("nothing to store", () -> file.transferFrom(socket, 0, 50));
        long sent = 0;
        for (long step = 1; step > 0; sent += step) {
            step = file.transferTo(sent, LARGE_BYTES, socket);
        }
        socket.close();
        context.seen.add("partial=" + (sent > 0 && sent < LARGE_BYTES));
        context.seen.add("exact=" + (ends.b().socket.getInputStream().readAllBytes().length == sent));
    }

    @Scenario(CHANNELS)
    static void aTransferNeedsAConnectionAndAFileOpenedForIt(ScenarioContext context) throws IOException {
        Ends ends = context.pair();
        SocketChannel unconnected = context.own(SocketChannel.open());
        FileChannel file = largeFile(context);
        context.seeMisuse("to unconnected", () -> file.transferTo(0, 50, unconnected));
        context.seeMisuse("from unconnected", () -> file.transferFrom(unconnected, 0, 50));
        Path path = Files.write(Files.createTempFile("conformance", ""), new byte[50]);
        FileChannel readOnly = context.own(FileChannel.open(path, READ));
        FileChannel writeOnly = context.own(FileChannel.open(path, WRITE, DELETE_ON_CLOSE));
        context.seeMisuse(
                "not readable", () -> writeOnly.transferTo(0, 50, ends.a().channel()));
        context.seeMisuse("not writable", () -> readOnly.transferFrom(ends.a().channel(), 0, 50));
        context.see("no bytes", () -> file.transferTo(0, 0, ends.a().channel()));
        context.use(ends);
    }

    /** A sparse file. */
    private static FileChannel largeFile(ScenarioContext context) throws IOException {
        FileChannel file = context.newFile();
        file.write(ByteBuffer.allocate(1), LARGE_BYTES - 1);
        return file;
    }

    private static void seeOpen(ScenarioContext context, SocketChannel socket, FileChannel file) {
        context.see("socket and file open", () -> List.of(socket.isOpen(), file.isOpen()));
    }
}
