package sun.nio.ch;

import java.io.FileDescriptor;
import java.io.IOException;
import java.lang.invoke.MethodHandle;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolFamily;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.channels.WritableByteChannel;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import jdk.internal.vm.annotation.DontInline;
import org.jspecify.annotations.Nullable;

/**
 * What the rewritten JDK classes call. For a socket that no rule selects, each method makes the call that it replaced.
 * The hot methods are not inlined, or the JVM would compile all of the agent again into each of their callers.
 */
final class RdmaSockBridge {

    private static final long PROCEED = RdmaSockSocket.PROCEED;

    /** NioSocketImpl's state from its connect until its close. */
    private static final int CONNECTED = 3;

    private RdmaSockBridge() {}

    /** A small write that can't block needs none of the JDK's preparations for being woken by a close. */
    static long writeAtOnce(
            FileDescriptor fd, ReentrantLock writeLock, int state, byte[] bytes, int offset, int length) {
        RdmaSockSocket socket = state == CONNECTED ? RdmaSockSocket.of(fd) : null;
        boolean valid = offset >= 0 && length > 0 && length <= bytes.length - offset;
        return socket != null && valid && socket.writeAtOnce(writeLock, bytes, offset, length) ? length : PROCEED;
    }

    static long writeAtOnce(SocketChannelImpl channel, ReentrantLock writeLock, @Nullable ByteBuffer buffer) {
        RdmaSockSocket socket = RdmaSockSocket.of(channel.getFD());
        if (socket == null
                || buffer == null
                || !channel.isOpen()
                || !channel.isConnected()
                || Thread.currentThread().isInterrupted()) {
            return PROCEED;
        }
        int length = buffer.remaining();
        return length > 0 && socket.writeAtOnce(writeLock, buffer) ? length : PROCEED;
    }

    @DontInline
    static long tryRead(FileDescriptor fd, byte[] bytes, int offset, int length) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? PROCEED : socket.read(bytes, offset, length);
    }

    @DontInline
    static long tryWrite(FileDescriptor fd, byte[] bytes, int offset, int length) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? PROCEED : socket.write(bytes, offset, length);
    }

    @DontInline
    static int read(FileDescriptor fd, ByteBuffer buffer, long position, NativeDispatcher nd) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? IOUtil.read(fd, buffer, position, nd) : socket.read(buffer, false);
    }

    @DontInline
    static long read(FileDescriptor fd, ByteBuffer[] buffers, int offset, int length, NativeDispatcher nd)
            throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null
                ? IOUtil.read(fd, buffers, offset, length, nd)
                : socket.read(buffers, offset, length, false);
    }

    @DontInline
    static int read(FileDescriptor fd, ByteBuffer buffer, long position, boolean async, NativeDispatcher nd)
            throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? IOUtil.read(fd, buffer, position, async, nd) : socket.read(buffer, async);
    }

    @DontInline
    static long read(FileDescriptor fd, ByteBuffer[] buffers, boolean async, NativeDispatcher nd) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? IOUtil.read(fd, buffers, async, nd) : socket.read(buffers, 0, buffers.length, async);
    }

    @DontInline
    static int write(FileDescriptor fd, ByteBuffer buffer, long position, NativeDispatcher nd, SocketChannelImpl caller)
            throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null
                ? IOUtil.write(fd, buffer, position, nd)
                : socket.write(buffer, ifBlocking(caller), false);
    }

    @DontInline
    static long write(
            FileDescriptor fd,
            ByteBuffer[] buffers,
            int offset,
            int length,
            NativeDispatcher nd,
            SocketChannelImpl caller)
            throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null
                ? IOUtil.write(fd, buffers, offset, length, nd)
                : socket.write(buffers, offset, length, ifBlocking(caller), false);
    }

    private static @Nullable SocketChannel ifBlocking(SocketChannel channel) {
        return channel.isBlocking() ? channel : null;
    }

    @DontInline
    static int write(FileDescriptor fd, ByteBuffer buffer, long position, boolean async, NativeDispatcher nd)
            throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? IOUtil.write(fd, buffer, position, async, nd) : socket.write(buffer, null, async);
    }

    @DontInline
    static long write(FileDescriptor fd, ByteBuffer[] buffers, boolean async, NativeDispatcher nd) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null
                ? IOUtil.write(fd, buffers, async, nd)
                : socket.write(buffers, 0, buffers.length, null, async);
    }

    /** Runs ahead of the JDK's transfer, because the call of sendfile further down sees only descriptors. */
    static long noteTransferTarget(long position, int count, WritableByteChannel target) {
        if (target instanceof SocketChannelImpl channel) {
            RdmaSockSocket socket = RdmaSockSocket.of(channel.getFD());
            if (socket != null) {
                socket.noteTransferTarget(channel);
            }
        }
        return PROCEED;
    }

    /** JDK 17's call of sendfile. The JDK's own checks of both channels stay around it. */
    static long transferTo0(
            FileChannelImpl owner,
            FileDescriptor file,
            long position,
            long count,
            FileDescriptor target,
            FileChannelImpl caller,
            int alignment,
            MethodHandle original)
            throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(target);
        return socket == null
                ? sendfile(original, owner, file, position, count, target, false)
                : socket.transfer(caller, file, alignment, position, count, original, owner);
    }

    /** The call of sendfile in JDK 21 and later. */
    static long transferTo(
            FileDispatcher owner,
            FileDescriptor file,
            long position,
            long count,
            FileDescriptor target,
            boolean append,
            FileChannelImpl caller,
            int alignment,
            MethodHandle original)
            throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(target);
        return socket == null
                ? sendfile(original, owner, file, position, count, target, append)
                : socket.transfer(caller, file, alignment, position, count, original, owner);
    }

    static long sendfile(
            MethodHandle original,
            Object owner,
            FileDescriptor file,
            long position,
            long count,
            FileDescriptor target,
            boolean append)
            throws IOException {
        try {
            return owner instanceof FileChannelImpl channel
                    ? (long) original.invokeExact(channel, file, position, count, target)
                    : (long) original.invokeExact((FileDispatcher) owner, file, position, count, target, append);
        } catch (IOException | RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new InternalError(e);
        }
    }

    static int sendOOB(FileDescriptor fd, byte data) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? Net.sendOOB(fd, data) : socket.sendUrgent(data, true);
    }

    static int sendOOB(FileDescriptor fd, byte data, SocketChannelImpl caller) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? Net.sendOOB(fd, data) : socket.sendUrgent(data, caller.isBlocking());
    }

    static int available(FileDescriptor fd) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? Net.available(fd) : socket.unreadBytes();
    }

    /** The JDK calls this only to wait, and ignores the result. */
    @DontInline
    static int poll(FileDescriptor fd, int event, long timeoutMillis) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        if (socket == null) {
            return Net.poll(fd, event, timeoutMillis);
        }
        socket.await(event, timeoutMillis);
        return 0;
    }

    /** A virtual thread does not reach {@link #poll}. A time-out of 0 means none. */
    @DontInline
    static long spinBeforePark(FileDescriptor fd, int event, long timeoutNanos) {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket != null && socket.spinBeforePark(event, timeoutNanos) ? 0 : PROCEED;
    }

    static long spinBeforePark(SelChImpl channel, int event, long timeoutNanos) {
        return spinBeforePark(channel.getFD(), event, timeoutNanos);
    }

    static void configureBlocking(FileDescriptor fd, boolean blocking) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        if (socket == null) {
            IOUtil.configureBlocking(fd, blocking);
        } else {
            socket.configureBlocking(blocking);
        }
    }

    static int connect(FileDescriptor fd, InetAddress address, int port) throws IOException {
        return connected(fd, new InetSocketAddress(address, port), Net.connect(fd, address, port));
    }

    static int connect(ProtocolFamily family, FileDescriptor fd, SocketAddress remote) throws IOException {
        return connected(fd, (InetSocketAddress) remote, Net.connect(family, fd, remote));
    }

    private static int connected(FileDescriptor fd, InetSocketAddress remote, int status) throws IOException {
        RdmaSockHooks hooks = RdmaSockHooks.active;
        return hooks == null ? status : hooks.connected(fd, remote, status);
    }

    static boolean pollConnectNow(FileDescriptor fd) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        return socket == null ? Net.pollConnectNow(fd) : socket.finishConnect();
    }

    /** Returns what a timed connect is to throw. If TCP has connected, it was the agent that kept the caller waiting. */
    static Throwable connectTimedOut(Throwable thrown, FileDescriptor fd) throws IOException {
        RdmaSockSocket socket = thrown instanceof SocketTimeoutException ? RdmaSockSocket.of(fd) : null;
        Function<RdmaSockSocket, @Nullable String> explain = RdmaSockJdk.connectTimeoutCause;
        String cause = socket == null || explain == null ? null : explain.apply(socket);
        return cause != null && Net.pollConnectNow(fd)
                ? new SocketTimeoutException(thrown.getMessage() + "; " + cause)
                : thrown;
    }

    static void checkConnect(FileDescriptor fd) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        if (socket != null) {
            socket.checkConnect();
        }
    }

    static void listen(FileDescriptor fd, int backlog) throws IOException {
        Net.listen(fd, backlog);
        RdmaSockHooks hooks = RdmaSockHooks.active;
        if (hooks != null) {
            hooks.listening(fd);
        }
    }

    static void listen(FileDescriptor fd, int backlog, ServerSocketChannelImpl caller) throws IOException {
        // A Unix-domain listener comes this way too, and lacks this option.
        if (caller.supportedOptions().contains(java.net.StandardSocketOptions.SO_REUSEADDR)) {
            listen(fd, backlog);
        } else {
            Net.listen(fd, backlog);
        }
    }

    static int accept(FileDescriptor listener, FileDescriptor fd, InetSocketAddress[] remote) throws IOException {
        int status = Net.accept(listener, fd, remote);
        RdmaSockHooks hooks = RdmaSockHooks.active;
        if (status > 0 && hooks != null) {
            hooks.accepted(listener, fd, remote[0]);
        }
        return status;
    }

    static void shutdown(FileDescriptor fd, int how) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        if (socket == null) {
            Net.shutdown(fd, how);
        } else {
            socket.shutdown(how == Net.SHUT_RD);
        }
    }

    /** NioSocketImpl also shuts its output down as the first step of a close, and has left CONNECTED by then. */
    static void shutdown(FileDescriptor fd, int how, int state) throws IOException {
        RdmaSockSocket socket = state > CONNECTED ? RdmaSockSocket.of(fd) : null;
        if (socket != null) {
            socket.beforeClosingShutdown();
        }
        shutdown(fd, how);
    }

    static void preClose(FileDescriptor fd) {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        if (socket != null) {
            socket.closing();
        }
    }

    static void close(NativeDispatcher nd, FileDescriptor fd) throws IOException {
        RdmaSockSocket socket = RdmaSockSocket.of(fd);
        if (socket != null) {
            // If this throws, the agent may still use the descriptor's number, so the descriptor has to stay open.
            socket.closing();
            socket.undivert();
            nd.close(fd);
            return;
        }
        RdmaSockHooks hooks = RdmaSockHooks.active;
        try {
            if (hooks != null) {
                hooks.listenerClosing(fd);
            }
        } finally {
            nd.close(fd);
        }
    }

    static void pollSelectorInUse() {
        RdmaSockHooks hooks = RdmaSockHooks.active;
        if (hooks != null) {
            hooks.pollSelectorInUse();
        }
    }

    static int create() throws IOException {
        int epfd = EPoll.create();
        RdmaSockHooks hooks = RdmaSockHooks.active;
        if (hooks != null) {
            hooks.epollCreated(epfd);
        }
        return epfd;
    }

    static int ctl(int epfd, int operation, int fd, int events) {
        RdmaSockHooks hooks = RdmaSockHooks.active;
        if (hooks == null) {
            return EPoll.ctl(epfd, operation, fd, events);
        }
        try {
            return hooks.epollControl(epfd, operation, fd, events);
        } catch (StackOverflowError error) {
            // This handler makes no call, since that could overflow again.
            @Nullable RdmaSockEpollSet[] sets = RdmaSockEpollSet.byNumber;
            RdmaSockEpollSet set = epfd < sets.length ? sets[epfd] : null;
            if (set == null || (events & EPoll.EPOLLONESHOT) != 0 || fd >= set.recordedEvents.length) {
                throw error;
            }
            synchronized (set.controlLock) {
                set.recordedEvents[fd] = events | RdmaSockEpollSet.DEFERRED;
                set.hasDeferredChanges = true;
            }
            return 0;
        }
    }

    @DontInline
    static int wait(int epfd, long array, int capacity, int timeoutMillis) throws IOException {
        RdmaSockHooks hooks = RdmaSockHooks.active;
        return hooks == null
                ? EPoll.wait(epfd, array, capacity, timeoutMillis)
                : hooks.epollWait(epfd, array, capacity, timeoutMillis);
    }

    static void selectorWoken(int epfd) {
        RdmaSockHooks hooks = RdmaSockHooks.active;
        if (hooks != null) {
            hooks.selectorWoken(epfd);
        }
    }

    static void closeIntFD(int fd) throws IOException {
        RdmaSockHooks hooks = RdmaSockHooks.active;
        if (hooks != null) {
            hooks.epollClosing(fd);
        }
        FileDispatcherImpl.closeIntFD(fd);
    }
}
