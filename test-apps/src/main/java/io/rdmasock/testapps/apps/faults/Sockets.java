package io.rdmasock.testapps.apps.faults;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Duplex;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes one thread's connections in separate steps, so that the caller still has the socket when a step throws. On plain
 * TCP their reads and writes allocate nothing.
 */
final class Sockets {
    private static final int POLL_MILLIS = 5;

    /** A constant, so that no lambda is linked while the heap is full. */
    @SuppressWarnings("UnnecessaryLambda")
    private static final Consumer<SelectionKey> IGNORE = key -> {};

    private final Api api;

    /** Serves all sockets of {@link Api#SELECTOR}, so that lasting damage to it shows. */
    private final Selector selector = Selector.open();

    Sockets(Api api) throws IOException {
        this.api = api;
    }

    ServerSocket listen(InetSocketAddress address) throws IOException {
        ServerSocket listener = api == Api.SOCKET
                ? new ServerSocket()
                : ServerSocketChannel.open().socket();
        listener.bind(address);
        listener.setSoTimeout(POLL_MILLIS);
        return listener;
    }

    /** Returns null if no connection comes within a few milliseconds. */
    static @Nullable Socket poll(ServerSocket listener) throws IOException {
        try {
            return listener.accept();
        } catch (SocketTimeoutException none) {
            return null;
        }
    }

    Socket open() throws IOException {
        return api == Api.SOCKET ? new Socket() : SocketChannel.open().socket();
    }

    void connect(Socket socket, InetSocketAddress server) throws IOException {
        switch (api) {
            case SOCKET -> socket.connect(server);
            case SELECTOR -> new Selecting(socket.getChannel()).connect(server);
            default -> socket.getChannel().connect(server);
        }
    }

    /** Can be repeated. */
    Duplex wrap(Socket connected) throws IOException {
        return api == Api.SELECTOR ? new Selecting(connected.getChannel()) : Duplex.of(connected);
    }

    /** Has the JDK make the objects that it makes in a wrapped socket's first calls. Sends nothing. */
    void prepare(Socket socket) throws IOException {
        if (api == Api.SOCKET) {
            socket.getOutputStream().write(new byte[0]);
        } else {
            socket.getChannel().write(ByteBuffer.allocate(0));
        }
        if (api == Api.SELECTOR) {
            // The JDK's selector allocates when it applies a key's first interest.
            socket.getChannel().register(selector, SelectionKey.OP_READ);
            selector.selectNow(IGNORE);
        }
    }

    void close(Closeable socket) throws IOException {
        socket.close();
        if (api == Api.SELECTOR) {
            // The descriptor of a registered channel stays open until the next selection.
            selector.selectNow(IGNORE);
        }
    }

    /** Changes its key's interest for each wait, which has no time-out, so that a lost wake-up shows as a hang. */
    private final class Selecting implements Duplex {
        private final SocketChannel channel;
        private final SelectionKey key;

        Selecting(SocketChannel channel) throws IOException {
            this.channel = channel;
            channel.socket().setTcpNoDelay(true);
            key = channel.configureBlocking(false).register(selector, 0);
        }

        private void await(int operation) throws IOException {
            key.interestOps(operation);
            selector.select(IGNORE);
        }

        void connect(InetSocketAddress server) throws IOException {
            for (boolean done = channel.connect(server); !done; done = channel.finishConnect()) {
                await(SelectionKey.OP_CONNECT);
            }
        }

        @Override
        public int read(ByteBuffer into) throws IOException {
            int count;
            while ((count = channel.read(into)) == 0) {
                await(SelectionKey.OP_READ);
            }
            return count;
        }

        @Override
        public void write(ByteBuffer from) throws IOException {
            while (from.hasRemaining()) {
                if (channel.write(from) == 0) {
                    await(SelectionKey.OP_WRITE);
                }
            }
        }

        @Override
        public void shutdownOutput() throws IOException {
            channel.shutdownOutput();
        }

        @Override
        public void close() throws IOException {
            Sockets.this.close(channel);
        }
    }
}
