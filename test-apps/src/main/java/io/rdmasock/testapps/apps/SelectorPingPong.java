package io.rdmasock.testapps.apps;

import java.io.EOFException;
import java.io.IOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * Measures round trips on many busy connections, with one selector at each end. Each connection has one request under
 * way, and checks that the answer is its own. With {@code rounds=N} it measures nothing: each connection makes N
 * requests, prints its progress and repeats that until the gate "end" opens.
 */
public final class SelectorPingPong {
    private static final int BYTES = 64;

    private final Selector selector;
    private final Window window;
    private final ByteBuffer request = ByteBuffer.allocateDirect(BYTES);

    private static final class Caller {
        final SocketChannel channel;
        final ByteBuffer answer = ByteBuffer.allocate(BYTES);
        final long id;
        long trips;
        long sentAt;

        Caller(SocketChannel channel, long id) {
            this.channel = channel;
            this.id = id;
        }
    }

    private SelectorPingPong(Selector selector, Window window) {
        this.selector = selector;
        this.window = window;
    }

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        if (!options.isClient()) {
            EchoServer.serve(options, BYTES);
            return;
        }
        try (Selector selector = Selector.open()) {
            new SelectorPingPong(selector, new Window(options)).call(options);
        }
    }

    private void call(Options options) throws IOException {
        List<Caller> callers = new ArrayList<>();
        while (callers.size() < options.count("connections", 1)) {
            SocketChannel channel =
                    SocketChannel.open(options.address()).setOption(StandardSocketOptions.TCP_NODELAY, true);
            Caller caller = new Caller(channel, callers.size());
            channel.configureBlocking(false).register(selector, SelectionKey.OP_READ, caller);
            callers.add(caller);
        }
        for (Caller caller : callers) {
            ask(caller);
        }
        if (options.has("rounds")) {
            repeatRounds(options, callers);
        } else {
            window.measure(this::takeAnswers);
        }
        // The server exits when the first connection closes.
        for (int i = callers.size() - 1; i >= 0; i--) {
            callers.get(i).channel.close();
        }
    }

    private void repeatRounds(Options options, List<Caller> callers) throws IOException {
        long goal = 0;
        do {
            goal += options.count("rounds", 1);
            for (Caller caller : callers) {
                while (caller.trips < goal) {
                    takeAnswers();
                }
            }
            System.out.println("progress " + goal);
        } while (!Gate.isOpen(options, "end"));
    }

    private long takeAnswers() throws IOException {
        long count = 0;
        selector.select();
        for (SelectionKey key : selector.selectedKeys()) {
            count += read((Caller) key.attachment());
        }
        selector.selectedKeys().clear();
        return count;
    }

    private int read(Caller caller) throws IOException {
        if (caller.channel.read(caller.answer) < 0) {
            throw new EOFException();
        }
        if (caller.answer.hasRemaining()) {
            return 0;
        }
        if (caller.answer.getLong(0) != caller.id || caller.answer.getLong(BYTES - Long.BYTES) != caller.trips) {
            throw new IllegalStateException("connection " + caller.id + " got a wrong answer " + caller.trips);
        }
        window.times.recordValue(System.nanoTime() - caller.sentAt);
        caller.trips++;
        ask(caller);
        return 1;
    }

    private void ask(Caller caller) throws IOException {
        request.clear().putLong(0, caller.id).putLong(BYTES - Long.BYTES, caller.trips);
        caller.answer.clear();
        caller.sentAt = System.nanoTime();
        while (request.hasRemaining()) {
            caller.channel.write(request);
        }
    }
}
