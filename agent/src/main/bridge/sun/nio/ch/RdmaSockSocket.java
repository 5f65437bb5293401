package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.vm.annotation.DontInline;
import org.jspecify.annotations.Nullable;

/** A socket whose calls go to the agent. The methods return what the JDK's own calls would. */
public abstract class RdmaSockSocket {
    /** Returned by a hook at the start of a JDK method, to let that method run. */
    public static final long PROCEED = Long.MIN_VALUE;

    /** Indexed by descriptor. Replaced and changed under the class's lock, and read without it. */
    private static volatile @Nullable RdmaSockSocket[] byNumber = new RdmaSockSocket[256];

    protected final FileDescriptor descriptor;
    protected final int number;

    protected RdmaSockSocket(FileDescriptor descriptor) {
        this.descriptor = descriptor;
        number = RdmaSockJdk.number(descriptor);
    }

    public static @Nullable RdmaSockSocket withNumber(int number) {
        @Nullable RdmaSockSocket[] table = byNumber;
        return number >= 0 && number < table.length ? table[number] : null;
    }

    /** The identity check guards against a descriptor that was closed behind the JDK's back and used again. */
    @SuppressWarnings("ReferenceEquality")
    public static @Nullable RdmaSockSocket of(FileDescriptor descriptor) {
        RdmaSockSocket socket = withNumber(RdmaSockJdk.number(descriptor));
        return socket != null && socket.descriptor == descriptor ? socket : null;
    }

    /** From now on the JDK's calls on the descriptor come to this object. */
    protected final void divert() {
        set(number, this);
    }

    /** To be called before the descriptor's number is free again. */
    protected final void undivert() {
        set(number, null);
    }

    private static synchronized void set(int number, @Nullable RdmaSockSocket socket) {
        @Nullable RdmaSockSocket[] table = number < byNumber.length ? byNumber : Arrays.copyOf(byNumber, 2 * number);
        table[number] = socket;
        byNumber = table;
    }

    /** Not inlined, like {@link #writeSlowPath}, to keep the slow path out of the fast path's compiled code. */
    @DontInline
    protected final long readSlowPath(Object into) throws IOException {
        return doReadSlowPath(into);
    }

    @DontInline
    protected final long writeSlowPath(Object from, @Nullable SocketChannel blocking) throws IOException {
        return doWriteSlowPath(from, blocking);
    }

    protected abstract long doReadSlowPath(Object into) throws IOException;

    protected abstract long doWriteSlowPath(Object from, @Nullable SocketChannel blocking) throws IOException;

    /** Both forms write all or nothing, never wait, and return whether they wrote. */
    protected abstract boolean writeAtOnce(ReentrantLock writeLock, byte[] bytes, int offset, int length);

    protected abstract boolean writeAtOnce(ReentrantLock writeLock, ByteBuffer buffer);

    protected abstract int read(byte[] bytes, int offset, int length) throws IOException;

    protected abstract int read(ByteBuffer buffer, boolean asynchronous) throws IOException;

    protected abstract long read(ByteBuffer[] buffers, int offset, int length, boolean asynchronous) throws IOException;

    protected abstract int write(byte[] bytes, int offset, int length) throws IOException;

    /** With a {@code blocking} channel, a write that has begun waits until it is complete. */
    protected abstract int write(ByteBuffer buffer, @Nullable SocketChannel blocking, boolean asynchronous)
            throws IOException;

    protected abstract long write(
            ByteBuffer[] buffers, int offset, int length, @Nullable SocketChannel blocking, boolean asynchronous)
            throws IOException;

    /** Names this socket's channel. The thread calls {@link #transfer} next. */
    protected abstract void noteTransferTarget(SocketChannel channel);

    /**
     * Replaces sendfile.
     *
     * @param alignment the file's block size if it was opened for direct I/O, else negative
     * @param sendfile the replaced call, which {@link RdmaSockFile#sendfile} makes on {@code owner}
     */
    protected abstract long transfer(
            FileChannel file,
            FileDescriptor source,
            int alignment,
            long position,
            long count,
            MethodHandle sendfile,
            Object owner)
            throws IOException;

    protected abstract int sendUrgent(byte data, boolean blocking) throws IOException;

    protected abstract void configureBlocking(boolean blocking) throws IOException;

    protected abstract int unreadBytes() throws IOException;

    protected abstract void await(int event, long timeoutMillis) throws IOException;

    /** Returns whether the JDK is to leave its wait out, and try again at once. */
    protected abstract boolean spinBeforePark(int event, long timeoutNanos);

    /** Returns whether the connect is complete. */
    protected abstract boolean finishConnect() throws IOException;

    /** TCP has connected. Throws if the connect has to fail all the same. */
    protected abstract void checkConnect() throws IOException;

    protected abstract void shutdown(boolean input) throws IOException;

    /** A Socket is being closed, and the JDK is about to shut its output down as the first step. */
    protected abstract void beforeClosingShutdown();

    /** The application has closed, and the descriptor is about to be replaced or closed. May be called twice. */
    protected abstract void closing();
}
