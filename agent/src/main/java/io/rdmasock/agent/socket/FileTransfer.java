package io.rdmasock.agent.socket;

import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.connection.CachedFile;
import io.rdmasock.core.connection.PlainSocket;
import io.rdmasock.core.connection.SocketOperations;
import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.AsynchronousCloseException;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockFile;
import sun.nio.ch.RdmaSockJdk;

/**
 * Stands in for sendfile on one socket. It uses the real call until the socket is taken over. Then it reads cached
 * bytes straight into the link's buffer, and all others through a buffer of its own, without the connection's lock.
 *
 * <p>The JDK's code around sendfile checks both channels and handles interrupts, in a way that differs between
 * releases. So this class does only what the kernel does: it returns a count once it has sent a byte, and it stops
 * waiting when a channel is closed. Its state is guarded by the channel's write lock.
 */
final class FileTransfer implements SocketOperations.KernelCall {
    /** Small enough to stay in the cache between its two copies. */
    private static final int CHUNK_BYTES = 128 << 10;
    /** Closing the file signals a waiting thread, but a virtual or spinning thread misses that and has to look. */
    private static final long RECHECK_MILLIS = 200;

    private static final long LOCK_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** The socket that the file goes to. */
    interface Target {
        /** Does not wait for room. Returns a count, or a negative JDK status. */
        int write(ByteBuffer chunk) throws IOException;

        void fail(Throwable cause);
    }

    private final FileDescriptor socket;
    private final SocketOperations operations;
    private final Target target;
    private final CachedFile cached = new CachedFile();

    /** Every thread that transfers sets this first, to the one channel that the socket has. */
    private @Nullable SocketChannel channel;

    // The current call. The references are null between calls.
    private @Nullable FileDescriptor source;
    private @Nullable MethodHandle sendfile;
    private @Nullable Object owner;
    private long position;
    private long count;
    private long sent;
    /** JDK 25, unlike 17 and 21, takes the write lock around sendfile and keeps the socket's descriptor open. */
    private boolean jdkGuardsSocket;

    FileTransfer(FileDescriptor socket, SocketOperations operations, Target target) {
        this.socket = socket;
        this.operations = operations;
        this.target = target;
    }

    void setChannel(SocketChannel ofSocket) {
        channel = ofSocket;
    }

    /** Returns a count, or a negative JDK status. After INTERRUPTED the JDK calls again if the file is still open. */
    long send(
            FileChannel file,
            FileDescriptor source,
            int alignment,
            long position,
            long count,
            MethodHandle sendfile,
            Object owner)
            throws IOException {
        SocketChannel to = requireNonNull(channel);
        ReentrantLock writeLock = RdmaSockFile.writeLockOf(to);
        // Closing the file waits for this thread, so it must not wait for another writer without a time limit.
        if (!writeLock.tryLock()) {
            LockSupport.parkNanos(LOCK_PAUSE_NANOS);
            return Status.INTERRUPTED;
        }
        try {
            this.sendfile = sendfile;
            this.owner = owner;
            jdkGuardsSocket = writeLock.getHoldCount() > 1;
            // On JDK 21 a virtual thread must end this call on the carrier that began it, and a monitor pins it there.
            synchronized (this) {
                return sendRange(file, source, alignment, position, count, to);
            }
        } finally {
            this.sendfile = null;
            this.owner = null;
            writeLock.unlock();
        }
    }

    /** For a non-blocking socket that has no channel of the JDK's, and one writing thread. */
    long sendAtOnce(FileChannel file, FileDescriptor source, int alignment, long position, long count)
            throws IOException {
        return sendRange(file, source, alignment, position, count, null);
    }

    private long sendRange(
            FileChannel file,
            FileDescriptor source,
            int alignment,
            long position,
            long count,
            @Nullable SocketChannel to)
            throws IOException {
        this.source = source;
        this.position = position;
        this.count = count;
        sent = 0;
        try {
            if (to != null) {
                return send(file, to, Math.max(alignment, 1));
            }
            return copy(file, null, Math.max(alignment, 1)) || sent > 0 ? sent : Status.WOULD_BLOCK;
        } catch (IOException e) {
            // Like sendfile, this drops an error that follows sent bytes. The next call meets the broken connection.
            if (sent == 0) {
                throw e;
            }
            return sent;
        } catch (RuntimeException | Error e) {
            if (sent > 0) {
                target.fail(e);
            }
            throw e;
        } finally {
            this.source = null;
        }
    }

    @NotInlined
    private long send(FileChannel file, SocketChannel to, int alignment) throws IOException {
        long result = operations.sendFile(count, this);
        if (result != SocketOperations.NOT_PLAIN) {
            sent = Math.max(result, 0);
            boolean endedEarly = result == Status.WOULD_BLOCK || (result >= 0 && result < count);
            if (!endedEarly || !to.isBlocking() || !operations.isTakenOver()) {
                return result;
            }
        } else if (to.isOpen() && RdmaSockJdk.currentThread() == PlainSocket.NOT_INTERRUPTIBLE) {
            // A takeover can't interrupt a virtual thread, so its writes must not block in the kernel.
            operations.configureBlocking(false);
        }
        boolean complete = copy(file, to, alignment);
        while (!complete && awaitRoom(file, to)) {
            complete = copy(file, to, alignment);
        }
        if (complete || sent > 0) {
            return sent;
        }
        if (!to.isOpen()) {
            throw new AsynchronousCloseException();
        }
        return file.isOpen() ? Status.WOULD_BLOCK : Status.INTERRUPTED;
    }

    @Override
    public long make() throws IOException {
        return RdmaSockFile.sendfile(
                requireNonNull(sendfile), requireNonNull(owner), requireNonNull(source), position, count, socket);
    }

    /** Returns true if it has sent all that was asked for, or all that the file has. */
    private boolean copy(FileChannel file, @Nullable SocketChannel to, int alignment) throws IOException {
        // Direct I/O needs whole blocks, at an aligned address and an aligned place in the file.
        int wanted = (int) Math.min(count - sent, CHUNK_BYTES) + 3 * (alignment - 1);
        ByteBuffer chunk = TransitBuffers.FOR_FILES.borrow(wanted, 2 * alignment - 1, operations);
        try {
            int size = chunk.limit();
            while (sent < count) {
                if (!file.isOpen()) {
                    return false;
                }
                long direct = alignment == 1 ? sendCached(chunk.limit(size)) : 0;
                if (direct > 0) {
                    continue;
                }
                if (direct == Status.WOULD_BLOCK) {
                    return false;
                }
                if (!readNext(chunk, size, alignment)) {
                    return true;
                }
                while (chunk.hasRemaining()) {
                    int result = target.write(chunk);
                    if (result > 0) {
                        sent += result;
                    } else if (TransitBuffers.FOR_FILES.isSpare(chunk) || !awaitRoom(file, to)) {
                        return false;
                    }
                }
            }
            return true;
        } finally {
            TransitBuffers.FOR_FILES.giveBack(chunk);
        }
    }

    /** Reads the next bytes straight into the link's buffer. Returns as {@link SocketOperations#writeFromFile} does. */
    private long sendCached(ByteBuffer scratch) throws IOException {
        if (scratch.limit() < CachedFile.SCRATCH_BYTES) {
            return 0;
        }
        try {
            int fd = RdmaSockJdk.number(requireNonNull(source));
            long result = operations.writeFromFile(cached.of(fd, position + sent, count - sent, scratch));
            sent += Math.max(result, 0);
            return result;
        } finally {
            cached.release();
        }
    }

    /** Leaves the file's next bytes between the chunk's position and limit. Returns false at the end of the file. */
    private boolean readNext(ByteBuffer chunk, int size, int alignment) throws IOException {
        int start = (alignment - chunk.alignmentOffset(0, alignment)) % alignment;
        int unwanted = (int) ((position + sent) % alignment);
        long blocks = Math.min((size - start) / alignment, (unwanted + count - sent + alignment - 1) / alignment);
        int result;
        do {
            chunk.limit(start + (int) blocks * alignment).position(start);
            result = RdmaSockFile.read(requireNonNull(source), chunk, position + sent - unwanted);
        } while (result == Status.INTERRUPTED);
        if (result <= unwanted) {
            return false;
        }
        chunk.limit(start + (int) Math.min(result, unwanted + count - sent)).position(start + unwanted);
        return true;
    }

    /** Returns false if the transfer has to end instead of trying again. */
    private boolean awaitRoom(FileChannel file, @Nullable SocketChannel to) throws IOException {
        if (to == null || !to.isBlocking() || !mayContinue(file, to)) {
            return false;
        }
        // An interrupted virtual thread can't park, and an interrupt does not close every kind of file.
        if (jdkGuardsSocket && !Thread.currentThread().isInterrupted()) {
            RdmaSockJdk.awaitWritable(to, TimeUnit.MILLISECONDS.toNanos(RECHECK_MILLIS));
        } else {
            operations.await(POLLOUT, RECHECK_MILLIS);
        }
        return mayContinue(file, to);
    }

    private static boolean mayContinue(FileChannel file, SocketChannel to) {
        return file.isOpen() && to.isOpen() && to.isConnected();
    }
}
