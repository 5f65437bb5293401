package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;
import jdk.internal.vm.annotation.DontInline;
import org.jspecify.annotations.Nullable;

/** A socket that the agent has taken charge of. The methods return what the JDK's own calls would. */
public abstract class RdmaSockSocket {
    /** From a method that runs ahead of one of the JDK's: that one is to go on. */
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

    /** These two keep the long and rare path out of the compiled code of the short and busy one. */
    @DontInline
    protected final long readApart(Object into) throws IOException {
        return readInFull(into);
    }

    @DontInline
    protected final long writeApart(Object from, @Nullable SocketChannel blocking) throws IOException {
        return writeInFull(from, blocking);
    }

    protected abstract long readInFull(Object into) throws IOException;

    protected abstract long writeInFull(Object from, @Nullable SocketChannel blocking) throws IOException;

    /** These write all or nothing, and never wait. */
    protected abstract boolean writeAtOnce(ReentrantLock writeLock, byte[] bytes, int offset, int length);

    protected abstract boolean writeAtOnce(ReentrantLock writeLock, ByteBuffer buffer);

    protected abstract int read(byte[] bytes, int offset, int length) throws IOException;

    protected abstract int read(ByteBuffer buffer) throws IOException;

    protected abstract long read(ByteBuffer[] buffers, int offset, int length) throws IOException;

    protected abstract int write(byte[] bytes, int offset, int length) throws IOException;

    /** With a {@code blocking} channel, a write that has begun waits until it is complete. */
    protected abstract int write(ByteBuffer buffer, @Nullable SocketChannel blocking) throws IOException;

    protected abstract long write(ByteBuffer[] buffers, int offset, int length, @Nullable SocketChannel blocking)
            throws IOException;

    /** May return {@link #PROCEED}. */
    protected abstract long transfer(FileChannel file, long position, int count, SocketChannel channel)
            throws IOException;

    protected abstract int sendUrgent(byte data, boolean blocking) throws IOException;

    protected abstract void configureBlocking(boolean blocking) throws IOException;

    protected abstract int unreadBytes() throws IOException;

    protected abstract void await(int event, long timeoutMillis) throws IOException;

    /** Returns whether the connect is complete. */
    protected abstract boolean finishConnect() throws IOException;

    /** Throws if the connect has to fail whatever TCP says. */
    protected abstract void checkConnect() throws IOException;

    protected abstract void shutdown(boolean input) throws IOException;

    /** The application has closed, and the descriptor is about to be replaced or closed. May come twice. */
    protected abstract void closing();
}
