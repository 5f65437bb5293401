package io.rdmasock.agent.hooks;

import static io.rdmasock.bindings.LibcConstants.ECONNRESET;

import io.rdmasock.bindings.Errno;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.Incoming;
import io.rdmasock.core.connection.Outgoing;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockJdk;
import sun.nio.ch.RdmaSockSocket;

/** Turns the JDK's calls on a selected socket into the connection's. The JDK's locks allow one reader and one writer. */
final class DivertedSocket extends RdmaSockSocket {
    private static final long URGENT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final Connection connection;
    final Registrations registrations = new Registrations();

    private final ArrayBytes arrayIn;
    private final ArrayBytes arrayOut;
    private final BufferBytes buffersIn;
    private final BufferBytes buffersOut;

    /** Whether TCP's own connect is complete. Owned by the connecting thread. */
    private boolean established;
    /** What cut the last blocking write short. As on TCP, that write returned its count and the next one fails. */
    private volatile @Nullable IOException lateFailure;

    DivertedSocket(FileDescriptor descriptor, Connection connection, boolean established) {
        super(descriptor);
        this.connection = connection;
        this.established = established;
        arrayIn = new ArrayBytes(descriptor);
        arrayOut = new ArrayBytes(descriptor);
        buffersIn = new BufferBytes(descriptor);
        buffersOut = new BufferBytes(descriptor);
    }

    void start() {
        divert();
        connection.start();
    }

    int fd() {
        return number;
    }

    @Override
    protected boolean writeAtOnce(ReentrantLock writeLock, byte[] bytes, int offset, int length) {
        return connection.seemsCalmFor(length) && connection.writeAtOnce(writeLock, bytes, offset, length);
    }

    @Override
    protected boolean writeAtOnce(ReentrantLock writeLock, ByteBuffer buffer) {
        return connection.seemsCalmFor(buffer.remaining()) && connection.writeAtOnce(writeLock, buffer);
    }

    @Override
    protected int read(byte[] bytes, int offset, int length) throws IOException {
        try {
            return (int) read(arrayIn.of(bytes, offset, length));
        } finally {
            arrayIn.release();
        }
    }

    @Override
    protected int read(ByteBuffer buffer) throws IOException {
        checkWritable(buffer);
        try {
            return (int) read(buffersIn.of(buffer));
        } finally {
            buffersIn.release();
        }
    }

    @Override
    protected long read(ByteBuffer[] buffers, int offset, int length) throws IOException {
        for (int i = offset; i < offset + length; i++) {
            checkWritable(buffers[i]);
        }
        try {
            return read(buffersIn.of(buffers, offset, length));
        } finally {
            buffersIn.release();
        }
    }

    private long read(Incoming into) throws IOException {
        if (into.remaining() == 0) {
            return 0;
        }
        long result = connection.seemsCalm() ? connection.readCalmly(into) : Connection.DETOUR;
        return result == Connection.DETOUR ? readApart(into) : result;
    }

    @Override
    protected long readInFull(Object into) throws IOException {
        long result = connection.calls.read((Incoming) into);
        if (result == Status.END_OF_STREAM && lateFailure != null) {
            IOException failure = takeLateFailure();
            if (failure != null && Errno.text(ECONNRESET).equals(failure.getMessage())) {
                throw RdmaSockJdk.resetOnRead();
            }
        }
        return result;
    }

    private static void checkWritable(ByteBuffer buffer) {
        if (buffer.isReadOnly()) {
            throw new IllegalArgumentException("Read-only buffer");
        }
    }

    @Override
    protected int write(byte[] bytes, int offset, int length) throws IOException {
        try {
            return (int) write(arrayOut.of(bytes, offset, length), null);
        } finally {
            arrayOut.release();
        }
    }

    @Override
    protected int write(ByteBuffer buffer, @Nullable SocketChannel blocking) throws IOException {
        try {
            return (int) write(buffersOut.of(buffer), blocking);
        } finally {
            buffersOut.release();
        }
    }

    @Override
    protected long write(ByteBuffer[] buffers, int offset, int length, @Nullable SocketChannel blocking)
            throws IOException {
        try {
            return write(buffersOut.of(buffers, offset, length), blocking);
        } finally {
            buffersOut.release();
        }
    }

    private long write(Outgoing from, @Nullable SocketChannel blocking) throws IOException {
        if (from.remaining() == 0) {
            return 0;
        }
        long result = connection.seemsCalmFor(from.remaining()) ? connection.writeCalmly(from) : Connection.DETOUR;
        return result == Connection.DETOUR ? writeApart(from, blocking) : result;
    }

    @Override
    protected long writeInFull(Object outgoing, @Nullable SocketChannel blocking) throws IOException {
        Outgoing from = (Outgoing) outgoing;
        IOException failure = lateFailure == null ? null : takeLateFailure();
        if (failure != null) {
            throw failure;
        }
        long first = connection.calls.write(from);
        return blocking == null || first <= 0 || from.remaining() == 0 ? first : first + writeRest(from, blocking);
    }

    private long writeRest(Outgoing from, SocketChannel channel) {
        long total = 0;
        try {
            while (from.remaining() > 0 && channel.isOpen()) {
                long result = connection.calls.write(from);
                if (result > 0) {
                    total += result;
                } else {
                    RdmaSockJdk.awaitWritable(channel);
                }
            }
        } catch (IOException e) {
            lateFailure = e;
        }
        return total;
    }

    private @Nullable IOException takeLateFailure() {
        IOException failure = lateFailure;
        lateFailure = null;
        return failure;
    }

    @Override
    protected long transfer(FileChannel file, long position, int count, SocketChannel channel) throws IOException {
        return FileTransfer.send(connection.calls, file, position, count, channel);
    }

    @Override
    protected int sendUrgent(byte data, boolean blocking) throws IOException {
        int result = (int) connection.calls.sendUrgent(() -> RdmaSockJdk.sendUrgent(descriptor, data));
        if (result == Status.WOULD_BLOCK && blocking) {
            // The JDK tries again for as long as it hears this and the socket is open.
            LockSupport.parkNanos(URGENT_PAUSE_NANOS);
            return Status.INTERRUPTED;
        }
        return result;
    }

    @Override
    protected void configureBlocking(boolean blocking) throws IOException {
        connection.calls.configureBlocking(blocking);
    }

    @Override
    protected int unreadBytes() throws IOException {
        return connection.calls.available();
    }

    @Override
    protected void await(int event, long timeoutMillis) throws IOException {
        connection.calls.await(event, timeoutMillis);
    }

    @Override
    protected boolean finishConnect() throws IOException {
        established = established || RdmaSockJdk.pollConnectNow(descriptor);
        return established && connection.mayFinishConnect();
    }

    @Override
    protected void checkConnect() throws IOException {
        connection.mayFinishConnect();
    }

    @Override
    protected void shutdown(boolean input) throws IOException {
        if (input) {
            connection.calls.shutdownInput();
        } else {
            connection.calls.shutdownOutput();
        }
    }

    @Override
    protected void closing() {
        connection.close();
    }
}
