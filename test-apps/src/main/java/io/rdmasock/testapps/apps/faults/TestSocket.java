package io.rdmasock.testapps.apps.faults;

import io.rdmasock.testapps.apps.Api;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A socket of one API, for one thread. On plain TCP its reads and writes allocate nothing. Takes heap buffers. */
interface TestSocket extends Closeable {
    void connect(InetSocketAddress server) throws IOException;

    /** Has the JDK make the objects that it makes in a socket's first calls. Sends nothing. */
    void prepare() throws IOException;

    /** Waits for at least one byte. Returns false at the end of the stream. */
    boolean read(ByteBuffer target) throws IOException;

    /** Waits until all is written. */
    void write(ByteBuffer source) throws IOException;

    /** Whether the buffer's position tells how much was accepted by a write that threw. */
    boolean reportsPartialWrites();

    void shutdownOutput() throws IOException;

    /** Only {@link Api#SELECTOR} uses the selector. */
    static TestSocket open(Api api, Selector selector) throws IOException {
        return api == Api.SOCKET ? new OfStreams(new Socket()) : of(SocketChannel.open(), api, selector);
    }

    static TestSocket of(SocketChannel channel, Api api, Selector selector) {
        return new OfChannel(channel, api == Api.SELECTOR ? selector : null);
    }

    /** A {@link Socket}. */
    final class OfStreams implements TestSocket {
        private final Socket socket;
        private @Nullable InputStream in;
        private @Nullable OutputStream out;

        OfStreams(Socket socket) {
            this.socket = socket;
        }

        @Override
        public void connect(InetSocketAddress server) throws IOException {
            socket.connect(server);
        }

        @Override
        public void prepare() throws IOException {
            in = socket.getInputStream();
            write(ByteBuffer.allocate(0));
        }

        @Override
        public boolean read(ByteBuffer target) throws IOException {
            if (in == null) {
                in = socket.getInputStream();
            }
            int count = in.read(target.array(), target.arrayOffset() + target.position(), target.remaining());
            target.position(target.position() + Math.max(0, count));
            return count >= 0;
        }

        @Override
        public void write(ByteBuffer source) throws IOException {
            if (out == null) {
                socket.setTcpNoDelay(true);
                out = socket.getOutputStream();
            }
            out.write(source.array(), source.arrayOffset() + source.position(), source.remaining());
            source.position(source.limit());
        }

        @Override
        public boolean reportsPartialWrites() {
            return false;
        }

        @Override
        public void shutdownOutput() throws IOException {
            socket.shutdownOutput();
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }

    /** A channel that blocks, or that waits in a selector with no time-out, so that a lost wake-up shows as a hang. */
    final class OfChannel implements TestSocket {
        /** A constant, so that no lambda is linked while the heap is full. */
        @SuppressWarnings("UnnecessaryLambda")
        private static final Consumer<SelectionKey> IGNORE = key -> {};

        private final SocketChannel channel;
        private final @Nullable Selector selector;
        private @Nullable SelectionKey key;
        private boolean configured;

        OfChannel(SocketChannel channel, @Nullable Selector selector) {
            this.channel = channel;
            this.selector = selector;
        }

        private void configure() throws IOException {
            if (!configured) {
                channel.socket().setTcpNoDelay(true);
                if (selector != null) {
                    key = channel.configureBlocking(false).register(selector, 0);
                }
                configured = true;
            }
        }

        private void await(int operation) throws IOException {
            if (key != null) {
                key.interestOps(operation).selector().select(IGNORE);
            }
        }

        @Override
        public void connect(InetSocketAddress server) throws IOException {
            configure();
            for (boolean done = channel.connect(server); !done; done = channel.finishConnect()) {
                await(SelectionKey.OP_CONNECT);
            }
        }

        @Override
        public void prepare() throws IOException {
            configure();
            channel.write(ByteBuffer.allocate(0));
            if (key != null) {
                // The JDK's selector allocates when it applies a key's first interest.
                key.interestOps(SelectionKey.OP_READ).selector().selectNow(IGNORE);
            }
        }

        @Override
        public boolean read(ByteBuffer target) throws IOException {
            configure();
            int count;
            while ((count = channel.read(target)) == 0) {
                await(SelectionKey.OP_READ);
            }
            return count > 0;
        }

        @Override
        public void write(ByteBuffer source) throws IOException {
            configure();
            while (source.hasRemaining()) {
                if (channel.write(source) == 0) {
                    await(SelectionKey.OP_WRITE);
                }
            }
        }

        @Override
        public boolean reportsPartialWrites() {
            return true;
        }

        @Override
        public void shutdownOutput() throws IOException {
            channel.shutdownOutput();
        }

        @Override
        public void close() throws IOException {
            channel.close();
            if (selector != null) {
                // The descriptor of a registered channel stays open until the next selection.
                selector.selectNow(IGNORE);
            }
        }
    }
}
