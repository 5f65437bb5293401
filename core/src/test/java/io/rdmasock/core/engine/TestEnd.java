package io.rdmasock.core.engine;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.connection.Connection;
import java.io.EOFException;
import java.io.IOException;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.SocketChannel;

/**
 * One end of a real TCP connection, driven through a {@link Connection} as the JDK's blocking loops and the agent's
 * hooks would. A call that hangs fails the test. The calls that take a buffer allocate nothing.
 */
public final class TestEnd {
    public final TestSocket socket;

    /** Set before any other thread uses this end. */
    public Connection connection;

    private volatile boolean isClosed;

    /** The socket starts out non-blocking, as it is for a read with a time-out. */
    public TestEnd(SocketChannel channel) {
        socket = new TestSocket(channel);
        socket.makeNonBlocking();
    }

    public TestBuffer buffer(int capacity) {
        return new TestBuffer(socket, capacity);
    }

    public TestBuffer buffer(byte[] content) {
        TestBuffer buffer = buffer(content.length);
        buffer.bytes.put(0, content);
        return buffer;
    }

    /** Blocks until it has a count, or -1 for the end of the stream. */
    public long read(TestBuffer into) throws IOException {
        long start = System.nanoTime();
        while (true) {
            long result = connection.mayUseFastPath() ? connection.readFast(into) : Connection.SLOW_PATH;
            if (result == Connection.SLOW_PATH) {
                result = connection.operations.read(into);
            }
            if (result >= -1) {
                return result;
            }
            awaitRetry(result, POLLIN, start);
        }
    }

    public void readFully(TestBuffer into) throws IOException {
        while (into.remaining() > 0) {
            if (read(into) < 0) {
                throw new EOFException();
            }
        }
    }

    public void writeFully(TestBuffer from) throws IOException {
        long start = System.nanoTime();
        while (from.remaining() > 0) {
            long result =
                    connection.mayUseFastPathFor(from.remaining()) ? connection.writeFast(from) : Connection.SLOW_PATH;
            if (result == Connection.SLOW_PATH) {
                result = connection.operations.write(from);
            }
            if (result < 0) {
                awaitRetry(result, POLLOUT, start);
            }
        }
    }

    private void awaitRetry(long status, int event, long startNanos) throws IOException {
        if (isClosed) {
            throw new AsynchronousCloseException();
        }
        if (status == TestSocket.WOULD_BLOCK) {
            connection.operations.await(event, Await.HANG_MILLIS);
        }
        Await.failIfHung(startNanos, "a blocked call is woken");
    }

    public void send(String text) throws IOException {
        writeFully(buffer(text.getBytes(UTF_8)));
    }

    public String receive(int length) throws IOException {
        TestBuffer buffer = buffer(length);
        readFully(buffer);
        return UTF_8.decode(buffer.bytes.flip()).toString();
    }

    /** Sends a short ASCII text, and returns what the other end read. */
    public String sendTo(TestEnd other, String text) throws IOException {
        send(text);
        return other.receive(text.length());
    }

    /** Later calls do nothing. */
    public void close() throws IOException {
        isClosed = true;
        connection.close();
        socket.close();
    }
}
