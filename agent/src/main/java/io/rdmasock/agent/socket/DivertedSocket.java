package io.rdmasock.agent.socket;

import static io.rdmasock.bindings.libc.LibcConstants.ECONNRESET;
import static io.rdmasock.bindings.libc.LibcConstants.EPIPE;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.ReadTarget;
import io.rdmasock.core.connection.SocketOperations;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockJdk;
import sun.nio.ch.RdmaSockSocket;

/**
 * Turns the JDK's or Netty's calls on a selected socket into the connection's. The JDK's locks allow one reader and one
 * writer, and Netty makes all calls on the socket's event loop.
 */
public final class DivertedSocket extends RdmaSockSocket {
    private static final long URGENT_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final StackRoom.Call<Connection, RuntimeException> LINGER = Connection::lingerOnLink;
    private static final StackRoom.Call<Connection, RuntimeException> CLOSE = Connection::close;
    private static final StackRoom.Call<SocketOperations, IOException> SHUT_INPUT = SocketOperations::shutdownInput;
    private static final StackRoom.Call<SocketOperations, IOException> SHUT_OUTPUT = SocketOperations::shutdownOutput;

    public final Connection connection;

    private final ArrayBytes arrayIn;
    private final ArrayBytes arrayOut;
    private final BufferBytes buffersIn;
    private final BufferBytes buffersOut;
    private final FileTransfer fileTransfer;
    private final UrgentByte urgentByte = new UrgentByte();

    /** Whether TCP's own connect is complete. Owned by the connecting thread. */
    private boolean established;
    /**
     * The error that ended the last blocking write early. As on TCP, that write returned its count and the next one
     * fails.
     */
    private volatile @Nullable IOException lateFailure;

    private volatile boolean isOutputShut;

    public DivertedSocket(FileDescriptor descriptor, Connection connection, boolean established) {
        super(descriptor);
        this.connection = connection;
        this.established = established;
        arrayIn = new ArrayBytes(descriptor, connection.operations);
        arrayOut = new ArrayBytes(descriptor, connection.operations);
        buffersIn = new BufferBytes(descriptor, connection.operations, true);
        buffersOut = new BufferBytes(descriptor, connection.operations, false);
        fileTransfer = new FileTransfer(descriptor, connection.operations, new TransferTarget());
    }

    public void start() {
        divert();
        connection.start();
    }

    /** To be called before the descriptor is closed. If this throws, the agent may still use it. */
    public void release() {
        closing();
        undivert();
    }

    public boolean isOutputShut() {
        return isOutputShut;
    }

    public int fd() {
        return number;
    }

    @Override
    protected boolean writeAtOnce(ReentrantLock writeLock, byte[] bytes, int offset, int length) {
        return connection.mayUseFastPathFor(length) && connection.writeAtOnce(writeLock, bytes, offset, length);
    }

    @Override
    protected boolean writeAtOnce(ReentrantLock writeLock, ByteBuffer buffer) {
        if (!connection.mayUseFastPathFor(buffer.remaining()) || BufferBytes.needsChecks(buffer)) {
            return false;
        }
        int position = buffer.position();
        if (connection.writeAtOnce(writeLock, buffer)) {
            return true;
        }
        // An error may have come after the copy. With an empty buffer, the JDK's write would hide the reset.
        buffer.position(position);
        return false;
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
    public int read(ByteBuffer buffer, boolean asynchronous) throws IOException {
        // Storing the buffer in an old object, as below, costs the collector more than a small read does.
        if (connection.mayUseFastPath()
                && buffer.hasRemaining()
                && !buffer.isReadOnly()
                && !BufferBytes.needsChecks(buffer)) {
            int position = buffer.position();
            long result = connection.readFast(buffer);
            if (result != Connection.SLOW_PATH) {
                return (int) result;
            }
            // An error may have come after the copy. With a full buffer, the read below would hide the reset.
            buffer.position(position);
        }
        try {
            return (int) read(buffersIn.of(buffer, asynchronous));
        } finally {
            buffersIn.release();
        }
    }

    @Override
    protected long read(ByteBuffer[] buffers, int offset, int length, boolean asynchronous) throws IOException {
        try {
            long result = read(buffersIn.of(buffers, offset, length, asynchronous));
            buffersIn.throwIfOverflowed();
            return result;
        } finally {
            buffersIn.release();
        }
    }

    private long read(ApplicationBytes into) throws IOException {
        if (into.remaining() == 0) {
            return 0;
        }
        if (into.isFileBacked() && !connection.isPlainTcp()) {
            into.limitToIntactMemory();
        }
        try {
            long result = connection.mayUseFastPath() ? connection.readFast(into) : Connection.SLOW_PATH;
            result = result == Connection.SLOW_PATH ? readSlowPath(into) : result;
            into.updatePositions();
            return result;
        } catch (RuntimeException | Error e) {
            failIfCountIsLost(into, e);
            throw e;
        }
    }

    @Override
    protected long doReadSlowPath(Object into) throws IOException {
        long result = connection.operations.read((ReadTarget) into);
        if (result == Status.END_OF_STREAM && lateFailure != null) {
            IOException failure = takeLateFailure();
            if (failure != null && Errno.text(ECONNRESET).equals(failure.getMessage())) {
                throw RdmaSockJdk.resetOnRead();
            }
            // The other failures are the write's own: its side is shut, or its thread was interrupted.
            if (failure != null
                    && !(failure instanceof ClosedChannelException)
                    && !Errno.text(EPIPE).equals(failure.getMessage())) {
                throw failure;
            }
        }
        return result;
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
    public int write(ByteBuffer buffer, @Nullable SocketChannel blocking, boolean asynchronous) throws IOException {
        try {
            BufferBytes from = buffersOut.of(buffer, asynchronous).blocking(blocking != null);
            if (blocking != null && connection.operations.allowsZeroCopy(from.remaining())) {
                from.allowZeroCopy();
            }
            return (int) write(from, blocking);
        } finally {
            buffersOut.release();
        }
    }

    @Override
    public long write(
            ByteBuffer[] buffers, int offset, int length, @Nullable SocketChannel blocking, boolean asynchronous)
            throws IOException {
        try {
            return write(buffersOut.of(buffers, offset, length, asynchronous).blocking(blocking != null), blocking);
        } finally {
            buffersOut.release();
        }
    }

    private long write(ApplicationBytes from, @Nullable SocketChannel blocking) throws IOException {
        if (from.remaining() == 0) {
            return 0;
        }
        checkMemory(from);
        try {
            long result =
                    connection.mayUseFastPathFor(from.remaining()) ? connection.writeFast(from) : Connection.SLOW_PATH;
            result = result == Connection.SLOW_PATH ? writeSlowPath(from, blocking) : result;
            from.updatePositions();
            return result;
        } catch (RuntimeException | Error e) {
            failIfCountIsLost(from, e);
            throw e;
        }
    }

    /** On plain TCP the kernel makes the copy, and so finds a truncated file itself. */
    private void checkMemory(ApplicationBytes from) throws IOException {
        if (from.isFileBacked() && !connection.isPlainTcp()) {
            from.checkMemory();
        }
    }

    @Override
    protected long doWriteSlowPath(Object source, @Nullable SocketChannel blocking) throws IOException {
        ApplicationBytes from = (ApplicationBytes) source;
        if (blocking != null) {
            // Once it has sent bytes, a blocking write returns their count whatever happens.
            StackRoom.require();
        }
        IOException failure = lateFailure == null ? null : takeLateFailure();
        if (failure != null) {
            throw failure;
        }
        try {
            long first = connection.operations.write(from);
            return blocking == null || first <= 0 || from.remaining() == 0 ? first : first + writeRest(from, blocking);
        } finally {
            if (blocking != null && from.allowsZeroCopy()) {
                endZeroCopy(blocking);
            }
        }
    }

    /** The application may change its buffer as soon as the write has returned. */
    private void endZeroCopy(SocketChannel channel) {
        try {
            while (!connection.operations.endZeroCopy(!channel.isOpen())) {
                RdmaSockJdk.awaitWritable(channel, 0);
            }
        } catch (IOException closedOrInterrupted) {
            connection.operations.endZeroCopy(true);
        }
    }

    private long writeRest(ApplicationBytes from, SocketChannel channel) {
        long total = 0;
        try {
            while (from.remaining() > 0 && channel.isOpen()) {
                long result = connection.operations.write(from);
                if (result > 0) {
                    total += result;
                } else {
                    RdmaSockJdk.awaitWritable(channel, 0);
                    if (wasTruncated(from)) {
                        break;
                    }
                }
            }
        } catch (IOException e) {
            // A bad address is the buffer's fault and not the connection's, so it must not fail another buffer's write.
            lateFailure = wasTruncated(from) ? null : e;
        }
        return total;
    }

    /** As on TCP, the write then returns its count, and writing the rest of the buffer throws. */
    private static boolean wasTruncated(ApplicationBytes from) {
        try {
            from.checkMemory();
            return false;
        } catch (IOException badAddress) {
            return true;
        }
    }

    private @Nullable IOException takeLateFailure() {
        IOException failure = lateFailure;
        lateFailure = null;
        return failure;
    }

    /** A call that throws returns no count. If it has moved bytes, a retry would repeat or skip them. */
    private void failIfCountIsLost(ApplicationBytes bytes, Throwable cause) {
        if (bytes.hasMoved()) {
            connection.fail(cause);
        }
    }

    @Override
    protected void noteTransferTarget(SocketChannel channel) {
        fileTransfer.setChannel(channel);
    }

    @Override
    protected long transfer(
            FileChannel file,
            FileDescriptor source,
            int alignment,
            long position,
            long count,
            MethodHandle sendfile,
            Object owner)
            throws IOException {
        StackRoom.require();
        return fileTransfer.send(file, source, alignment, position, count, sendfile, owner);
    }

    /** Sends what the socket has room for, without sendfile. Returns a count, or "would block". */
    public long transferAtOnce(FileChannel file, FileDescriptor source, int alignment, long position, long count)
            throws IOException {
        return fileTransfer.sendAtOnce(file, source, alignment, position, count);
    }

    /** The steps of a file transfer that need this socket's private state. */
    private final class TransferTarget implements FileTransfer.Target {
        @Override
        public int write(ByteBuffer chunk) throws IOException {
            return DivertedSocket.this.write(chunk, null, false);
        }

        @Override
        public void fail(Throwable cause) {
            connection.fail(cause);
        }
    }

    /** A field and not a lambda, so that sending an urgent byte allocates nothing. */
    private final class UrgentByte implements SocketOperations.KernelCall {
        /** Owned by the thread that has the JDK's write lock. */
        byte data;

        @Override
        public long make() throws IOException {
            return RdmaSockJdk.sendUrgent(descriptor, data);
        }
    }

    @Override
    protected int sendUrgent(byte data, boolean blocking) throws IOException {
        urgentByte.data = data;
        int result = (int) connection.operations.sendUrgent(urgentByte);
        if (result == Status.WOULD_BLOCK && blocking) {
            // The JDK retries after INTERRUPTED for as long as the socket is open.
            LockSupport.parkNanos(URGENT_PAUSE_NANOS);
            return Status.INTERRUPTED;
        }
        return result;
    }

    @Override
    protected void configureBlocking(boolean blocking) throws IOException {
        connection.operations.configureBlocking(blocking);
    }

    @Override
    protected int unreadBytes() throws IOException {
        return connection.operations.available();
    }

    @Override
    protected void await(int event, long timeoutMillis) throws IOException {
        if (connection.isRequired() && !established) {
            // TCP's own handshake comes first, and only the kernel knows when that is over.
            RdmaSockJdk.poll(descriptor, event, timeoutMillis);
        } else {
            connection.operations.await(event, timeoutMillis);
        }
    }

    @Override
    protected boolean spinBeforePark(int event, long timeoutNanos) {
        return connection.mayUseFastPath()
                && connection.operations.spinBeforePark(event, timeoutNanos == 0 ? -1 : Clock.millisFor(timeoutNanos));
    }

    @Override
    protected boolean finishConnect() throws IOException {
        established = established || RdmaSockJdk.pollConnectNow(descriptor);
        if (!established) {
            // A selector reports a failed connect at once, and would go on doing so until TCP has connected.
            connection.operations.throwIfConnectFailed();
        }
        return established && connection.operations.mayFinishConnect();
    }

    @Override
    protected void checkConnect() throws IOException {
        connection.operations.mayFinishConnect();
    }

    @Override
    public void shutdown(boolean input) throws IOException {
        try {
            if (input) {
                StackRoom.run(SHUT_INPUT, connection.operations);
            } else {
                isOutputShut = true;
                StackRoom.run(SHUT_OUTPUT, connection.operations);
            }
        } catch (RuntimeException | Error e) {
            // This may be a step of a close, which the JDK never repeats. The peer must not wait for its end for ever.
            connection.failure = e;
            throw e;
        }
    }

    @Override
    protected void beforeClosingShutdown() {
        try {
            StackRoom.run(LINGER, connection);
        } catch (RuntimeException | Error e) {
            connection.failure = e;
            throw e;
        }
    }

    @Override
    protected void closing() {
        try {
            StackRoom.run(CLOSE, connection);
        } catch (RuntimeException | Error e) {
            connection.failure = e;
            throw e;
        }
    }
}
