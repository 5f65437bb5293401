package io.rdmasock.core.link.shm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.Incoming;
import io.rdmasock.core.connection.Outgoing;
import io.rdmasock.core.connection.PlainSocket;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** One end of a real TCP connection, driven through a {@link Connection} as the agent's hooks would. */
final class TestEnd implements PlainSocket, Incoming, Outgoing {
    final SocketChannel channel;
    Connection connection;
    private ByteBuffer bytes;
    private final Set<Long> cutShort = ConcurrentHashMap.newKeySet();

    TestEnd(SocketChannel channel) throws IOException {
        this.channel = channel;
        channel.configureBlocking(false);
    }

    /** Sends a text to the other end, and returns what that read. */
    String tell(TestEnd other, String text) throws IOException {
        bytes = ByteBuffer.wrap(text.getBytes(UTF_8));
        other.bytes = ByteBuffer.allocate(bytes.remaining());
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (other.bytes.hasRemaining() && System.nanoTime() < deadline) {
            if (bytes.hasRemaining()) {
                connection.calls.write(this);
            }
            other.connection.calls.read(other);
        }
        return new String(other.bytes.array(), UTF_8);
    }

    String hear(int length) throws IOException {
        bytes = ByteBuffer.allocate(length);
        long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(30);
        while (bytes.hasRemaining() && System.nanoTime() < deadline) {
            connection.calls.read(this);
        }
        return new String(bytes.array(), UTF_8);
    }

    @Override
    public int fd() {
        try {
            Method number = channel.getClass().getMethod("getFDVal");
            number.setAccessible(true);
            return (int) number.invoke(channel);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public InetSocketAddress localAddress() {
        return (InetSocketAddress) channel.socket().getLocalSocketAddress();
    }

    @Override
    public void configureBlocking(boolean blocking) throws IOException {
        channel.configureBlocking(blocking);
    }

    /** It is so from the start. */
    @Override
    public void makeNonBlocking() {}

    @Override
    public boolean canCutShort() {
        return true;
    }

    @Override
    public long currentThread() {
        return Thread.currentThread().getId();
    }

    @Override
    public void cutShort(long thread) {
        cutShort.add(thread);
    }

    boolean wasCutShort(Thread thread) {
        return cutShort.contains(thread.getId());
    }

    @Override
    public void poll(int events, long timeoutMillis) {
        throw new UnsupportedOperationException("these tests never wait");
    }

    @Override
    public int available() throws IOException {
        return channel.socket().getInputStream().available();
    }

    @Override
    public void shutdownInput() throws IOException {
        channel.shutdownInput();
    }

    @Override
    public void shutdownOutput() throws IOException {
        channel.shutdownOutput();
    }

    @Override
    public IOException failure(int errno, boolean reading) {
        return new IOException("errno " + errno);
    }

    @Override
    public long readPlain() throws IOException {
        return status(channel.read(bytes));
    }

    @Override
    public long writePlain() throws IOException {
        return status(channel.write(bytes));
    }

    private static long status(int count) {
        return count == 0 ? -2 : count;
    }

    @Override
    public long remaining() {
        return bytes.remaining();
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        bytes.put(source.slice(index, length));
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        target.put(index, bytes, bytes.position(), length);
        bytes.position(bytes.position() + length);
    }
}
