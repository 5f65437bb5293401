package io.rdmasock.core.engine;

import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.EINTR;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_NOSIGNAL;
import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.LibcConstants;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.core.connection.PlainSocket;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Stands for the JDK's calls on a real TCP socket. They block in the kernel and end on a real signal, as the JDK's do.
 * One thread at a time may read, and one write. Reads, writes and polls allocate nothing.
 */
public final class TestSocket implements PlainSocket {
    static final int WOULD_BLOCK = -2;
    static final int INTERRUPTED = -3;

    private static final int TCP_SAVE_SYN = 27;
    private static final long NO_THREAD = 0;
    private static final Method CURRENT = jdkMethod("NativeThread", "current");
    private static final Method SIGNAL = jdkMethod("NativeThread", "signal", long.class);
    private static final Method FD = jdkMethod("SocketChannelImpl", "getFDVal");
    private static final ThreadLocal<Long> NATIVE_THREAD = ThreadLocal.withInitial(() -> (long) call(CURRENT, null));

    public final SocketChannel channel;

    /** If set, {@link #available} throws it. The connection calls that method under its lock. */
    public volatile Error availableError;

    private final int fd;
    private final Direction input = new Direction();
    private final Direction output = new Direction();
    private final Set<Long> interrupted = ConcurrentHashMap.newKeySet();

    private final class Direction {
        final PollSet poll = new PollSet(1);

        /** The thread that is in a system call. Guarded by this, so that no signal goes to a thread that has ended. */
        private long thread = NO_THREAD;

        synchronized void enter() {
            thread = currentThread();
        }

        synchronized void leave() {
            thread = NO_THREAD;
        }

        synchronized boolean signal() {
            if (thread != NO_THREAD) {
                call(SIGNAL, null, thread);
            }
            return thread != NO_THREAD;
        }
    }

    TestSocket(SocketChannel channel) {
        this.channel = channel;
        fd = (int) call(FD, channel);
    }

    /**
     * Opens a listener on loopback that saves SYNs, as the agent's do. No NAT is in between, so their timestamps are
     * made to identify a stream on any kernel, and a link moves without payload.
     */
    public static ServerSocketChannel listen() throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open();
        try (NativeBuffer on = new NativeBuffer(Integer.BYTES)) {
            on.bytes().putInt(0, 1);
            int fd = (int) call(jdkMethod("ServerSocketChannelImpl", "getFDVal"), listener);
            LibC.C.setsockopt(fd, LibcConstants.IPPROTO_TCP, TCP_SAVE_SYN, on.address(), Integer.BYTES);
            Field known =
                    Class.forName("io.rdmasock.core.connection.SynStamps").getDeclaredField("offsetsDependOnPorts");
            known.setAccessible(true);
            known.set(null, true);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
        return listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    private static Method jdkMethod(String type, String name, Class<?>... parameters) {
        try {
            Method method = Class.forName("sun.nio.ch." + type).getDeclaredMethod(name, parameters);
            method.setAccessible(true);
            return method;
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Object call(Method method, Object target, Object... arguments) {
        try {
            return method.invoke(target, arguments);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    long receive(ByteBuffer direct) throws IOException {
        input.enter();
        int result = Errno.orNegated(LibC.C.recv(fd, address(direct), direct.remaining(), 0));
        input.leave();
        return result == 0 ? -1 : advance(direct, result, true);
    }

    long send(ByteBuffer direct) throws IOException {
        output.enter();
        int result = Errno.orNegated(LibC.C.send(fd, address(direct), direct.remaining(), MSG_NOSIGNAL));
        output.leave();
        return advance(direct, result, false);
    }

    private static long address(ByteBuffer direct) {
        return Memory.addressOf(direct) + direct.position();
    }

    private long advance(ByteBuffer buffer, int result, boolean reading) throws IOException {
        if (result == -EAGAIN || result == -EINTR) {
            return result == -EAGAIN ? WOULD_BLOCK : INTERRUPTED;
        }
        if (result < 0) {
            throw failure(-result, reading);
        }
        buffer.position(buffer.position() + result);
        return result;
    }

    /** Signals only the threads in this class's system calls, so the connection has to wake those that wait in it. */
    void close() throws IOException {
        Await.until("no thread is in a call on the socket", () -> !input.signal() && !output.signal());
        channel.close();
    }

    /** Whether the connection has ever interrupted the calling thread. */
    boolean hasInterruptedCaller() {
        return interrupted.contains(currentThread());
    }

    @Override
    public int fd() {
        return fd;
    }

    @Override
    public InetSocketAddress localAddress() {
        return (InetSocketAddress) channel.socket().getLocalSocketAddress();
    }

    @Override
    public void configureBlocking(boolean blocking) throws IOException {
        channel.configureBlocking(blocking);
    }

    @Override
    public void makeNonBlocking() {
        try {
            configureBlocking(false);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public long currentThread() {
        return NATIVE_THREAD.get();
    }

    @Override
    public void interrupt(Thread thread, long handle) {
        interrupted.add(handle);
        call(SIGNAL, null, handle);
    }

    @Override
    public void poll(int events, long timeoutMillis) {
        Direction direction = events == POLLIN ? input : output;
        direction.enter();
        direction.poll.set(0, fd, events);
        direction.poll.await((int) timeoutMillis);
        direction.leave();
    }

    @Override
    public int available() throws IOException {
        if (availableError != null) {
            throw availableError;
        }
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
    public void resetOnClose() {
        throw new UnsupportedOperationException("these tests have native code");
    }

    @Override
    public IOException failure(int errno, boolean reading) {
        return new IOException("errno " + errno);
    }
}
