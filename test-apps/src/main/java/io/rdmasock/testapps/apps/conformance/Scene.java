package io.rdmasock.testapps.apps.conformance;

import io.rdmasock.testapps.apps.Loopback;
import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.Tasks;
import java.io.Closeable;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** What one scenario has to work with, and what it has seen. */
final class Scene implements Closeable {
    private static final int PROBE_BYTES = 32 << 10;
    private static final long PATIENCE_SECONDS = 120;

    /** What the two ends are made of. */
    enum Cast {
        SOCKETS,
        CHANNELS,
        /** A Socket that connects to a channel. */
        MIXED
    }

    final Options options;
    final StringJoiner seen = new StringJoiner("; ");

    private final Cast cast;
    private final Deque<Closeable> opened = new ArrayDeque<>();

    record Ends(End a, End b) {}

    Scene(Options options, Cast cast) {
        this.options = options;
        this.cast = cast;
    }

    <T extends Closeable> T own(T closeable) {
        opened.push(closeable);
        return closeable;
    }

    Selector selector() throws IOException {
        return own(Selector.open());
    }

    ServerSocket listen() throws IOException {
        ServerSocket listener = own(
                cast == Cast.SOCKETS
                        ? new ServerSocket()
                        : ServerSocketChannel.open().socket());
        listener.bind(options.address());
        return listener;
    }

    End connect(SocketAddress server) throws IOException {
        Socket socket = own(cast == Cast.CHANNELS ? SocketChannel.open().socket() : new Socket());
        socket.setTcpNoDelay(true);
        socket.connect(server);
        return new End(socket);
    }

    End accept(ServerSocket listener) throws IOException {
        Socket socket = own(listener.accept());
        socket.setTcpNoDelay(true);
        return new End(socket);
    }

    /** A connection that is in use. */
    Ends pair() throws IOException {
        ServerSocket listener = listen();
        return use(new Ends(connect(listener.getLocalSocketAddress()), accept(listener)));
    }

    /** With {@code linked}, this goes on until loopback TCP no longer carries the connection's bytes. */
    Ends use(Ends ends) throws IOException {
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(PATIENCE_SECONDS);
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

    void seeDone(String label, Tasks.Work work) {
        see(label, () -> {
            work.run();
            return "done";
        });
    }

    void seeResult(String label, Future<?> task) {
        see(label, () -> task.get(PATIENCE_SECONDS, TimeUnit.SECONDS));
    }

    /** Starts a call on another thread, and sees that it blocks. */
    <T> Future<T> blocked(Callable<T> call) {
        Future<T> task = Tasks.call(call);
        settle();
        settle();
        see("blocked", () -> !task.isDone());
        return task;
    }

    /** Lets what one end did reach the other. */
    void settle() {
        long until = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(options.number("settleMillis", 50));
        while (System.nanoTime() < until) {
            LockSupport.parkNanos(until - System.nanoTime());
        }
    }

    @Override
    public void close() throws IOException {
        for (Closeable closeable : opened) {
            closeable.close();
        }
    }
}
