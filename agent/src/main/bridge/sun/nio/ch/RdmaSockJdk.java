package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.util.function.Function;
import jdk.internal.access.JavaIOFileDescriptorAccess;
import jdk.internal.access.SharedSecrets;
import jdk.internal.vm.annotation.DontInline;
import org.jspecify.annotations.Nullable;
import sun.net.ConnectionResetException;

/** Gives the agent the JDK's own calls on a socket, which are private to this package. */
public final class RdmaSockJdk {
    private static final JavaIOFileDescriptorAccess DESCRIPTORS = SharedSecrets.getJavaIOFileDescriptorAccess();
    /** The last of the JVM's own shutdown slots; the application's hooks have all ended before it runs. */
    private static final int EXIT_SLOT = 9;

    private static final long NO_POSITION = -1;

    private static final long VIRTUAL = -1;

    /** Null on a JDK that signals a native handle, and not a {@link Thread}. */
    private static final @Nullable Class<?> VIRTUAL_THREAD = virtualThreadClass();

    /**
     * A class of its own, so that the JDK's network code is not started before the application has set its properties.
     */
    private static final class Sockets {
        static final NativeDispatcher DISPATCHER = new SocketDispatcher();
    }

    /** Set before any socket is diverted. */
    static volatile @Nullable Function<RdmaSockSocket, @Nullable String> connectTimeoutCause;

    private RdmaSockJdk() {}

    /** The function's text, if it gives one, is added to the JDK's "Connect timed out". */
    public static void explainConnectTimeouts(Function<RdmaSockSocket, @Nullable String> cause) {
        connectTimeoutCause = cause;
    }

    static NativeDispatcher dispatcher() {
        return Sockets.DISPATCHER;
    }

    public static int number(FileDescriptor fd) {
        return DESCRIPTORS.get(fd);
    }

    /** Nothing closes the descriptor when the result is collected. */
    public static FileDescriptor descriptor(int number) {
        return IOUtil.newFD(number);
    }

    public static void runAtExit(Runnable action) {
        SharedSecrets.getJavaLangAccess().registerShutdownHook(EXIT_SLOT, false, action);
    }

    @DontInline
    public static int read(FileDescriptor fd, ByteBuffer buffer) throws IOException {
        return IOUtil.read(fd, buffer, NO_POSITION, Sockets.DISPATCHER);
    }

    @DontInline
    public static long read(FileDescriptor fd, ByteBuffer[] buffers, int offset, int length) throws IOException {
        return IOUtil.read(fd, buffers, offset, length, Sockets.DISPATCHER);
    }

    @DontInline
    public static int write(FileDescriptor fd, ByteBuffer buffer) throws IOException {
        return IOUtil.write(fd, buffer, NO_POSITION, Sockets.DISPATCHER);
    }

    @DontInline
    public static long write(FileDescriptor fd, ByteBuffer[] buffers, int offset, int length) throws IOException {
        return IOUtil.write(fd, buffers, offset, length, Sockets.DISPATCHER);
    }

    public static InetSocketAddress localAddress(FileDescriptor fd) throws IOException {
        return Net.localAddress(fd);
    }

    public static void configureBlocking(FileDescriptor fd, boolean blocking) throws IOException {
        IOUtil.configureBlocking(fd, blocking);
    }

    private static @Nullable Class<?> virtualThreadClass() {
        try {
            return hasSignalling("threadToSignal", Thread.class) ? Class.forName("java.lang.BaseVirtualThread") : null;
        } catch (ClassNotFoundException onAnUnknownJdk) {
            return null;
        }
    }

    private static boolean hasSignalling(String getter, Class<?> target) {
        try {
            NativeThread.class.getMethod("signal", target);
            return NativeThread.class.getMethod(getter).getReturnType() == target;
        } catch (NoSuchMethodException onAnotherJdk) {
            return false;
        }
    }

    /** Whether {@link #currentThread} and {@link #signal} may be called. */
    public static boolean canSignalThreads() {
        return VIRTUAL_THREAD != null || hasSignalling("current", long.class);
    }

    /** Makes the calling thread ready for {@link #signal}, and returns its handle, or -1 for a virtual thread. */
    public static long currentThread() {
        if (VIRTUAL_THREAD == null) {
            return NativeThread.current();
        }
        return VIRTUAL_THREAD.isInstance(NativeThread.threadToSignal()) ? VIRTUAL : 0;
    }

    /** Ends the thread's blocking system call, as the JDK does on a close. */
    public static void signal(Thread thread, long handle) {
        if (VIRTUAL_THREAD == null) {
            NativeThread.signal(handle);
        } else {
            NativeThread.signal(thread);
        }
    }

    /** A direct buffer from the thread's own cache. */
    public static ByteBuffer borrowBuffer(int bytes) {
        return Util.getTemporaryDirectBuffer(bytes);
    }

    public static void returnBuffer(ByteBuffer borrowed) {
        Util.releaseTemporaryDirectBuffer(borrowed);
    }

    public static int sendUrgent(FileDescriptor fd, byte data) throws IOException {
        return Net.sendOOB(fd, data);
    }

    public static int available(FileDescriptor fd) throws IOException {
        return Net.available(fd);
    }

    public static void poll(FileDescriptor fd, int events, long timeoutMillis) throws IOException {
        Net.poll(fd, events, timeoutMillis);
    }

    public static boolean pollConnectNow(FileDescriptor fd) throws IOException {
        return Net.pollConnectNow(fd);
    }

    public static void shutdown(FileDescriptor fd, boolean input) throws IOException {
        Net.shutdown(fd, input ? Net.SHUT_RD : Net.SHUT_WR);
    }

    /** With a time of zero, closing the socket resets the connection. */
    public static void setLingerToZero(FileDescriptor fd) throws IOException {
        Net.setSocketOption(fd, StandardSocketOptions.SO_LINGER, 0);
    }

    /** Waits as the channel's own write does, which lets a virtual thread leave its carrier. 0 is no time-out. */
    public static void awaitWritable(SocketChannel channel, long timeoutNanos) throws IOException {
        ((SelChImpl) channel).park(Net.POLLOUT, timeoutNanos);
    }

    /** What the JDK's callers of a read expect when the peer has reset the connection. */
    public static IOException resetOnRead() {
        return new ConnectionResetException("Connection reset");
    }
}
