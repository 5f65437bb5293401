package io.rdmasock.agent.netty;

import static io.rdmasock.bindings.libc.LibcConstants.EINPROGRESS;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_DEL;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_MOD;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_FASTOPEN;

import io.rdmasock.agent.epoll.EpollSets;
import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.common.Reason;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockHooks;
import sun.nio.ch.RdmaSockNetty;

/**
 * Passes the native calls of Netty's epoll transport to the connections and epoll overlays that serve the JDK's too.
 * A call on a descriptor that no rule selects goes on to Netty's own native method. Safe for any thread.
 */
public final class NettyHooks extends RdmaSockNetty {
    private final RdmaSockHooks hooks;
    private final EpollSets epollSets;
    private final Sockets sockets;
    private final Waits waits;

    private NettyHooks(RdmaSockHooks hooks, EpollSets epollSets, FdTable<Reason> tcpOnly) {
        this.hooks = hooks;
        this.epollSets = epollSets;
        sockets = new Sockets(hooks, tcpOnly);
        waits = new Waits(epollSets);
    }

    /** The bridge for Netty must have been defined. */
    public static void activate(RdmaSockHooks hooks, EpollSets epollSets, FdTable<Reason> tcpOnly) {
        active = new NettyHooks(hooks, epollSets, tcpOnly);
    }

    @Override
    public long read(int fd, long address, int position, int limit) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null ? PROCEED : Transfers.ofThread().read(socket, address, position, limit);
    }

    @Override
    public long read(int fd, ByteBuffer buffer, int position, int limit) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null ? PROCEED : Transfers.ofThread().read(socket, buffer, position, limit);
    }

    @Override
    public long write(int fd, long address, int position, int limit) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null ? PROCEED : Transfers.ofThread().write(socket, address, position, limit);
    }

    @Override
    public long write(int fd, ByteBuffer buffer, int position, int limit) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null ? PROCEED : Transfers.ofThread().write(socket, buffer, position, limit);
    }

    @Override
    public long writev(int fd, long iovecs, int count) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null ? PROCEED : Transfers.ofThread().writev(socket, iovecs, count);
    }

    @Override
    public long writev(int fd, ByteBuffer[] buffers, int offset, int count, long maxBytes) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null ? PROCEED : Transfers.ofThread().writev(socket, buffers, offset, count, maxBytes);
    }

    @Override
    public long sendFile(int fd, Object region, long start, long offset, long length) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null ? PROCEED : Transfers.ofThread().sendFile(socket, region, start, offset, length);
    }

    @Override
    public long afterSendFile(int fd, long result) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        if (socket != null) {
            Transfers.ofThread().afterSendFile(socket, result);
        }
        return result;
    }

    /** One of the two descriptors is a pipe. */
    @Override
    public long splice(int in, int out, long length) throws IOException {
        DivertedSocket target = sockets.get(out);
        if (target != null) {
            return TcpOnlyCalls.spliceTo(target);
        }
        DivertedSocket source = sockets.get(in);
        return source == null ? PROCEED : TcpOnlyCalls.spliceFrom(source, out, length);
    }

    @Override
    public long sendFd(int passed) throws IOException {
        DivertedSocket socket = sockets.get(passed);
        return socket == null ? PROCEED : TcpOnlyCalls.pass(socket);
    }

    /** A connection that must have a link sends no data with its SYN. Netty then connects as it does with no cookie. */
    @Override
    public long sendTo(Class<?> caller, byte[] address, int scope, int port, int flags) throws IOException {
        return isFastOpen(caller, flags) && hooks.mayRequireLink(addressOf(address, scope, port))
                ? -EINPROGRESS
                : PROCEED;
    }

    @Override
    public long afterSendTo(Class<?> caller, int fd, byte[] address, int scope, int port, int flags, long result)
            throws IOException {
        if (result > 0 && isFastOpen(caller, flags)) {
            sockets.connected(fd, addressOf(address, scope, port), -EINPROGRESS);
            DivertedSocket socket = sockets.get(fd);
            if (socket != null) {
                socket.connection.operations.leaveToKernel(Reason.FAST_OPEN);
            }
        }
        return result;
    }

    private static boolean isFastOpen(Class<?> caller, int flags) {
        return (flags & MSG_FASTOPEN) != 0 && NettyLibrary.isHookedEpoll(caller);
    }

    @Override
    public long afterConnect(Class<?> caller, int fd, byte[] address, int scope, int port, long result)
            throws IOException {
        return NettyLibrary.isHookedEpoll(caller)
                ? sockets.connected(fd, addressOf(address, scope, port), result)
                : result;
    }

    private static InetSocketAddress addressOf(byte[] address, int scope, int port) throws UnknownHostException {
        return new InetSocketAddress(
                scope == 0 ? InetAddress.getByAddress(address) : Inet6Address.getByAddress(null, address, scope), port);
    }

    @Override
    public long afterFinishConnect(int fd, long result) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        return socket == null || result != 0 || socket.connection.operations.mayFinishConnect() ? result : -EINPROGRESS;
    }

    @Override
    public long afterListen(Class<?> caller, int fd, long result) {
        if (result == 0 && NettyLibrary.isHookedEpoll(caller)) {
            sockets.listening(fd);
        }
        return result;
    }

    @Override
    public long afterAccept(int listener, long result) {
        if (result >= 0) {
            sockets.accepted(listener, (int) result);
        }
        return result;
    }

    @Override
    public long afterSetTcpMd5Sig(int fd, byte @Nullable [] key, long result) {
        if (key != null) {
            sockets.signed(fd);
        }
        return result;
    }

    @Override
    public long shutdown(int fd, boolean input, boolean output) throws IOException {
        DivertedSocket socket = sockets.get(fd);
        if (socket == null) {
            return PROCEED;
        }
        if (output) {
            socket.shutdown(false);
        }
        if (input) {
            socket.shutdown(true);
        }
        return 0;
    }

    @Override
    public long close(int fd) {
        sockets.closing(fd);
        epollSets.forget(fd);
        if (epollSets.get(fd) != null) {
            hooks.epollClosing(fd);
        }
        return PROCEED;
    }

    @Override
    public long epollAdd(Class<?> caller, int epfd, int fd, int events) {
        return control(caller, epfd, EPOLL_CTL_ADD, fd, events);
    }

    @Override
    public long epollModify(Class<?> caller, int epfd, int fd, int events) {
        return control(caller, epfd, EPOLL_CTL_MOD, fd, events);
    }

    @Override
    public long epollDelete(Class<?> caller, int epfd, int fd) {
        return control(caller, epfd, EPOLL_CTL_DEL, fd, 0);
    }

    private long control(Class<?> caller, int epfd, int operation, int fd, int events) {
        return NettyLibrary.isHookedEpoll(caller)
                ? -epollSets.getOrCreate(epfd).control(operation, fd, events)
                : PROCEED;
    }

    @Override
    public long epollWait(int epfd, long array, int capacity, int timeoutMillis) throws IOException {
        return waits.await(epfd, array, capacity, timeoutMillis);
    }

    @Override
    public long epollPoll(int epfd, long array, int capacity) throws IOException {
        return waits.await(epfd, array, capacity, 0);
    }

    @Override
    public long epollWaitWithTimer(int epfd, long array, int capacity) {
        waits.beforeKernelWait(epfd, array, capacity);
        return PROCEED;
    }

    @Override
    public long afterEpollWait(int epfd, long array, int capacity, long result) throws IOException {
        return waits.afterKernelWait(epfd, array, capacity, result);
    }

    @Override
    public long epollWaitPacked(int epfd, long array, int capacity, int seconds, int nanos) throws IOException {
        return waits.awaitPacked(epfd, array, capacity, seconds, nanos);
    }

    @Override
    public long afterEpollWaitPacked(int epfd, long array, int capacity, long result) throws IOException {
        return waits.afterPackedKernelWait(epfd, array, capacity, result);
    }

    @Override
    public long hasEpoll(Class<?> caller) {
        return NettyLibrary.hasEpollBeside(caller) ? 1 : 0;
    }
}
