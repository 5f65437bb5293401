package io.rdmasock.testapps.apps.conformance;

import io.rdmasock.testapps.apps.Loopback;
import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.Closeable;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** What one scenario has to work with, and what it has seen. */
final class ScenarioContext implements Closeable {
    private static final int PROBE_BYTES = 32 << 10;
    private static final long TIMEOUT_SECONDS = 120;
    private static final int SETTLE_STEPS = 10;

    /** What the two ends are made of. */
    enum SocketTypes {
        SOCKETS,
        CHANNELS,
        /** A Socket that connects to a channel. */
        MIXED
    }

    final Options options;
    final StringJoiner seen = new StringJoiner("; ");

    private final SocketTypes socketTypes;
    private final Deque<Closeable> opened = new ArrayDeque<>();

    record Ends(End a, End b) {}

    ScenarioContext(Options options, SocketTypes socketTypes) {
        this.options = options;
        this.socketTypes = socketTypes;
    }

    <T extends Closeable> T own(T closeable) {
        opened.push(closeable);
        return closeable;
    }

    Selector selector() throws IOException {
        return own(Selector.open());
    }

    FileChannel newFile() throws IOException {
        return own(FileChannel.open(
                Files.createTempFile("conformance", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE));
    }

    ServerSocket listen() throws IOException {
        ServerSocket listener = own(
                socketTypes == SocketTypes.SOCKETS
                        ? new ServerSocket()
                        : ServerSocketChannel.open().socket());
        listener.bind(options.address());
        return listener;
    }

    End connect(SocketAddress server) throws IOException {
        Socket socket =
                own(socketTypes == SocketTypes.CHANNELS ? SocketChannel.open().socket() : new Socket());
        socket.setTcpNoDelay(true);
        socket.connect(server);
        return new End(socket);
    }

    End accept(ServerSocket listener) throws IOException {
        return new End(own(listener.accept()));
    }

    /** A connection that is in use. */
    Ends pair() throws IOException {
        ServerSocket listener = listen();
        return use(new Ends(connect(listener.getLocalSocketAddress()), accept(listener)));
    }

    /**
     * Exchanges bytes both ways. With {@code linked}, it repeats that until loopback TCP no longer carries the
     * connection's bytes.
     */
    Ends use(Ends ends) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
        long onTcp;
        do {
            long before = Loopback.bytes("self");
            ends.a().write(PROBE_BYTES);
            ends.b().readUpTo(PROBE_BYTES);
            ends.b().write(PROBE_BYTES);
            ends.a().readUpTo(PROBE_BYTES);
            onTcp = Loopback.bytes("self") - before;
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("the bytes took TCP");
            }
        } while (options.has("linked") && onTcp > PROBE_BYTES / 2);
        // A direction that has committed queues its bytes until the proof is back.
        settle();
        return ends;
    }

    /** Sees the result of work on connections of its own, whose bytes must stay off TCP if links are required. */
    void seeCarried(String label, long bytes, Callable<?> work) throws IOException {
        long before = Loopback.bytes("self");
        see(label, work);
        if (options.has("required") && Loopback.bytes("self") - before > bytes / 4) {
            throw new IllegalStateException("the bytes took TCP");
        }
    }

    void see(String label, Callable<?> call) {
        String outcome;
        try {
            outcome = String.valueOf(call.call());
        } catch (IllegalStateException wrongBytes) {
            throw wrongBytes;
        } catch (Exception e) {
            Throwable thrown = e instanceof ExecutionException && e.getCause() != null ? e.getCause() : e;
            outcome = thrown.toString();
        }
        seen.add(label + "=" + outcome);
    }

    /** Sees only an unchecked exception's type, because its message may name a variable of the code that threw it. */
    void seeMisuse(String label, Callable<?> call) {
        see(label, () -> {
            try {
                return call.call();
            } catch (RuntimeException e) {
                return e.getClass().getName();
            }
        });
    }

    void seeDone(String label, Tasks.Work work) {
        see(label, () -> {
            work.run();
            return "done";
        });
    }

    void seeResult(String label, Future<?> task) {
        see(label, () -> task.get(TIMEOUT_SECONDS, TimeUnit.SECONDS));
    }

    /** Starts a call on another thread, and sees that it blocks. */
    <T> Future<T> blocked(Callable<T> call) {
        Future<T> task = Tasks.call(call);
        settle();
        settle();
        see("blocked", () -> !task.isDone());
        return task;
    }

    /** Waits until {@code reader} can read this many bytes at once. */
    void awaitAvailable(End reader, int bytes) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
        while (reader.available() < bytes) {
            if (System.nanoTime() > deadline) {
                throw new IllegalStateException("the bytes did not arrive");
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(1));
        }
    }

    /**
     * Lets what one end did reach the other. It sleeps in steps, so that on a busy machine it waits for a processor as
     * often as the threads that pass the news on.
     */
    void settle() {
        long stepNanos = TimeUnit.MILLISECONDS.toNanos(options.number("settleMillis", 50)) / SETTLE_STEPS;
        for (int step = 0; step < SETTLE_STEPS; step++) {
            long until = System.nanoTime() + stepNanos;
            while (System.nanoTime() < until) {
                LockSupport.parkNanos(until - System.nanoTime());
            }
        }
    }

    @Override
    public void close() throws IOException {
        for (Closeable closeable : opened) {
            closeable.close();
        }
    }
}
