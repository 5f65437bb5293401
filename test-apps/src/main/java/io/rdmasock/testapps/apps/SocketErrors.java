package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import jdk.net.ExtendedSocketOptions;

/**
 * Prints what calls throw once the kernel has left an error on their sockets. The test destroys the clients' sockets
 * when the gate "broken" is reached, or with {@code keepAlive} drops their packets.
 */
public final class SocketErrors {
    private static final int CONNECTIONS = 5;
    private static final int WARM_UP_BYTES = 64 << 10;

    /** What the client is doing when the error comes. */
    private enum State {
        READING,
        WRITING,
        BLOCKED_IN_WRITE,
        IDLE
    }

    private final List<Future<String>> outcomes = new ArrayList<>();
    private final CountDownLatch broken = new CountDownLatch(1);
    private final CountDownLatch connected = new CountDownLatch(1);

    private SocketErrors() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        SocketErrors errors = new SocketErrors();
        try (Duplex.Listener listener = options.listen()) {
            InetSocketAddress server = new InetSocketAddress(InetAddress.getLoopbackAddress(), listener.port());
            for (State state : State.values()) {
                if (!options.has("keepAlive")) {
                    for (Api api : Api.values()) {
                        for (int i = 0; i < CONNECTIONS; i++) {
                            errors.watch(api.name(), state, api.connect(server), listener.accept());
                        }
                    }
                } else if (state == State.READING) {
                    errors.watch("SOCKET", state, SocketDuplex.connect(impatientSocket(), server), listener.accept());
                }
            }
        }
        errors.connected.countDown();
        Gate.pass(options, "broken");
        errors.broken.countDown();
        TreeSet<String> seen = new TreeSet<>();
        for (Future<String> outcome : errors.outcomes) {
            seen.add(Tasks.await(outcome));
        }
        seen.forEach(line -> System.out.println("saw " + line));
    }

    private static Socket impatientSocket() throws IOException {
        Socket socket = new Socket();
        socket.setKeepAlive(true);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPIDLE, 1);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPINTERVAL, 1);
        socket.setOption(ExtendedSocketOptions.TCP_KEEPCOUNT, 1);
        return socket;
    }

    private void watch(String api, State state, Duplex client, Duplex server) throws IOException {
        for (List<Duplex> ends : List.of(List.of(client, server), List.of(server, client))) {
            Future<Boolean> sent = Tasks.run(() -> ends.get(0).write(ByteBuffer.allocate(WARM_UP_BYTES)));
            ends.get(1).readFully(ByteBuffer.allocate(WARM_UP_BYTES));
            Tasks.await(sent);
        }
        // The server closes as soon as it sees the reset, so that news of that races with the client's own error.
        Tasks.spawn(() -> {
            try (server) {
                if (state == State.BLOCKED_IN_WRITE) {
                    broken.await();
                }
                outcomeOf(() -> readAll(server));
            }
        });
        outcomes.add(Tasks.call(() -> {
            Callable<String> read = () -> readAll(client);
            Callable<String> write = () -> keepWriting(client, state == State.BLOCKED_IN_WRITE ? WARM_UP_BYTES : 1);
            (state == State.IDLE ? broken : connected).await();
            String first = outcomeOf(state == State.READING || state == State.IDLE ? read : write);
            return api + " " + state + ": " + first + "; read: " + outcomeOf(read) + "; write: " + outcomeOf(write);
        }));
    }

    private static String readAll(Duplex end) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(WARM_UP_BYTES);
        while (end.read(buffer) >= 0) {
            buffer.clear();
        }
        return "end";
    }

    private static String keepWriting(Duplex end, int bytes) throws IOException, InterruptedException {
        while (true) {
            end.write(ByteBuffer.allocate(bytes));
            Thread.sleep(bytes == 1 ? 20 : 0);
        }
    }

    private static String outcomeOf(Callable<String> call) throws Exception {
        try {
            return call.call();
        } catch (IOException e) {
            return e.toString();
        }
    }
}
