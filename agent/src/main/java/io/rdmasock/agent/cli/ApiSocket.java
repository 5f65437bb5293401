package io.rdmasock.agent.cli;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;

/** A connection through one of the JDK's socket APIs. One thread uses it, and any thread may close it. */
abstract class ApiSocket implements Closeable {
    abstract void connect(InetSocketAddress server) throws IOException;

    abstract SocketAddress localAddress() throws IOException;

    /** Waits until it can write, and writes at least one byte. */
    abstract void write(ByteBuffer bytes) throws IOException;

    /** Waits until it can read, and returns the count, or -1 at the end of the stream. */
    abstract int read(ByteBuffer buffer) throws IOException;

    /** The agent has different code for the two kinds of buffer, so the APIs share them out. */
    boolean usesDirectBuffers() {
        return false;
    }

    final void writeFully(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            write(bytes);
        }
    }

    void writeContent(StreamContent content, long position, int length) throws IOException {
        writeFully(content.piece(position, length, usesDirectBuffers()));
    }

    /** {@link Socket} and its streams. */
    static final class Streams extends ApiSocket {
        private final Socket socket = new Socket(java.net.Proxy.NO_PROXY);

        @Override
        void connect(InetSocketAddress server) throws IOException {
            socket.setTcpNoDelay(true);
            socket.connect(server);
        }

        @Override
        SocketAddress localAddress() {
            return socket.getLocalSocketAddress();
        }

        @Override
        @SuppressWarnings("ByteBufferBackingArray")
        void write(ByteBuffer bytes) throws IOException {
            socket.getOutputStream().write(bytes.array(), bytes.arrayOffset() + bytes.position(), bytes.remaining());
            bytes.position(bytes.limit());
        }

        @Override
        int read(ByteBuffer buffer) throws IOException {
            int count = socket.getInputStream()
                    .read(buffer.array(), buffer.arrayOffset() + buffer.position(), buffer.remaining());
            buffer.position(buffer.position() + Math.max(0, count));
            return count;
        }

        @Override
        public void close() throws IOException {
            socket.close();
        }
    }

    /** A blocking {@link SocketChannel}. */
    static class Blocking extends ApiSocket {
        final SocketChannel channel;

        Blocking() throws IOException {
            channel = SocketChannel.open().setOption(StandardSocketOptions.TCP_NODELAY, true);
        }

        @Override
        void connect(InetSocketAddress server) throws IOException {
            channel.connect(server);
        }

        @Override
        final SocketAddress localAddress() throws IOException {
            return channel.getLocalAddress();
        }

        @Override
        final boolean usesDirectBuffers() {
            return true;
        }

        @Override
        void write(ByteBuffer bytes) throws IOException {
            channel.write(bytes);
        }

        @Override
        int read(ByteBuffer buffer) throws IOException {
            return channel.read(buffer);
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }

    /** A non-blocking {@link SocketChannel}, which asks a {@link Selector} before each read. */
    static final class Selected extends Blocking {
        private final Selector selector;

        Selected() throws IOException {
            selector = Selector.open();
            channel.configureBlocking(false);
        }

        private void await(int operation) throws IOException {
            channel.register(selector, operation);
            while (selector.select(key -> {}) == 0) {
                if (Thread.currentThread().isInterrupted()) {
                    throw new InterruptedIOException("the Selector never reported the channel as ready");
                }
            }
        }

        @Override
        void connect(InetSocketAddress server) throws IOException {
            channel.connect(server);
            while (!channel.finishConnect()) {
                await(SelectionKey.OP_CONNECT);
            }
        }

        @Override
        void write(ByteBuffer bytes) throws IOException {
            while (channel.write(bytes) == 0) {
                await(SelectionKey.OP_WRITE);
            }
        }

        @Override
        int read(ByteBuffer buffer) throws IOException {
            await(SelectionKey.OP_READ);
            return channel.read(buffer);
        }

        @Override
        public void close() throws IOException {
            try (selector) {
                super.close();
            }
        }
    }

    /** A blocking channel that gets its content from a file, by {@link FileChannel#transferTo}. */
    static final class FromFile extends Blocking {
        private final FileChannel file;

        FromFile(StreamContent content) throws IOException {
            // On Linux this option unlinks the file at once, so nothing is left even after a crash.
            file = FileChannel.open(
                    Files.createTempFile("rdma-sock-selftest", null),
                    StandardOpenOption.READ,
                    StandardOpenOption.WRITE,
                    StandardOpenOption.DELETE_ON_CLOSE);
            for (ByteBuffer all = content.all(); all.hasRemaining(); ) {
                file.write(all);
            }
        }

        @Override
        void writeContent(StreamContent content, long position, int length) throws IOException {
            for (long done = 0; done < length; ) {
                done += file.transferTo(StreamContent.indexOf(position) + done, length - done, channel);
            }
        }

        @Override
        public void close() throws IOException {
            try (file) {
                super.close();
            }
        }
    }

    /** An {@link AsynchronousSocketChannel}. */
    static final class Asynchronous extends ApiSocket {
        private static final Duration LONGEST_CALL = Duration.ofMinutes(2);

        private final AsynchronousSocketChannel channel;

        Asynchronous() throws IOException {
            channel = AsynchronousSocketChannel.open().setOption(StandardSocketOptions.TCP_NODELAY, true);
        }

        @Override
        void connect(InetSocketAddress server) throws IOException {
            TimeLimit.await(channel.connect(server), LONGEST_CALL);
        }

        @Override
        SocketAddress localAddress() throws IOException {
            return channel.getLocalAddress();
        }

        @Override
        void write(ByteBuffer bytes) throws IOException {
            TimeLimit.await(channel.write(bytes), LONGEST_CALL);
        }

        @Override
        int read(ByteBuffer buffer) throws IOException {
            return TimeLimit.await(channel.read(buffer), LONGEST_CALL);
        }

        @Override
        public void close() throws IOException {
            channel.close();
        }
    }
}
