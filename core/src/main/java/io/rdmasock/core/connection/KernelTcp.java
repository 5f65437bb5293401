package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.F_DUPFD_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.IPPROTO_TCP;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_DONTWAIT;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_NOSIGNAL;
import static io.rdmasock.bindings.libc.LibcConstants.POLLERR;
import static io.rdmasock.bindings.libc.LibcConstants.POLLHUP;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static io.rdmasock.bindings.libc.LibcConstants.SHUT_RD;
import static io.rdmasock.bindings.libc.LibcConstants.SHUT_WR;
import static io.rdmasock.bindings.libc.LibcConstants.SIOCINQ;
import static io.rdmasock.bindings.libc.LibcConstants.SIOCOUTQ;
import static io.rdmasock.bindings.libc.LibcConstants.SIOCOUTQNSD;
import static io.rdmasock.bindings.libc.LibcConstants.SOL_SOCKET;
import static io.rdmasock.bindings.libc.LibcConstants.SO_BUF_LOCK;
import static io.rdmasock.bindings.libc.LibcConstants.SO_LINGER;
import static io.rdmasock.bindings.libc.LibcConstants.SO_SNDBUF;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_CORK;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_NODELAY;
import static io.rdmasock.bindings.libc.LibcConstants.TCP_QUICKACK;
import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.LibcStructs.Linger;
import io.rdmasock.bindings.libc.LibcStructs.SockaddrIn;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.bindings.libc.PollSet;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.protocol.Tcp;
import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * The agent's own system calls on a connection's TCP socket. They allocate nothing. Guarded by the connection's lock.
 */
final class KernelTcp implements Tcp {
    static final int NO_LINGER = -1;

    /** The bit of SO_BUF_LOCK for the send buffer. No header of libc has it. */
    private static final int SOCK_SNDBUF_LOCK = 1;

    private static final int RELEASED = -1;

    /**
     * Holds the arguments of all connections' calls, none of which blocks. In a class of its own, as it needs native
     * code.
     */
    private static final class Arguments {
        /** Guarded by itself. */
        static final NativeBuffer BUFFER = new NativeBuffer(Linger.SIZE + Integer.BYTES);

        /** Guarded by itself. */
        static final PollSet POLL = new PollSet(1);

        /** A connect to this address, whose family is AF_UNSPEC, resets a connection. */
        static final NativeBuffer NO_ADDRESS = new NativeBuffer(SockaddrIn.SIZE);

        static {
            hasArguments = true;
        }
    }

    /**
     * Until this is set, a reset must not touch {@link Arguments}: an initialiser that meets a full heap fails for
     * good.
     */
    private static volatile boolean hasArguments;

    private final PlainSocket socket;
    private final ConnectionAddresses addresses;
    private int fd;
    private boolean ownsFd;
    private boolean wasReset;

    // Found out before the first link.
    private boolean knowsSyn;
    private long synStamp = NO_STAMP;
    private boolean hasOwnStampOffset;

    KernelTcp(PlainSocket socket, ConnectionAddresses addresses) {
        this.socket = socket;
        this.addresses = addresses;
        fd = socket.fd();
    }

    /** Initialises what the other methods need, while an error can still do no harm. */
    void prepare() {
        requireNonNull(Arguments.BUFFER);
        if (!knowsSyn) {
            synStamp = addresses.isConnector ? SynStamps.sent(fd, addresses.connectNanos) : SynStamps.received(fd);
            // The offset is a hash of addresses and ports. A proxy in another network namespace can have the same ones.
            hasOwnStampOffset = addresses.isConnector && addresses.pair().onOneHost() && SynStamps.hasOwnOffset(fd);
            knowsSyn = true;
        }
    }

    @Override
    public long synStamp() {
        return synStamp;
    }

    @Override
    public boolean hasOwnStampOffset() {
        return hasOwnStampOffset;
    }

    int fd() {
        return fd;
    }

    @Override
    public int read(ByteBuffer target, int index, int length) {
        return Errno.orNegated(LibC.C.recv(fd, address(target, index, length), length, MSG_DONTWAIT));
    }

    @Override
    public int write(ByteBuffer source, int index, int length) {
        return Errno.orNegated(LibC.C.send(fd, address(source, index, length), length, MSG_DONTWAIT | MSG_NOSIGNAL));
    }

    private static long address(ByteBuffer direct, int index, int length) {
        return Memory.addressOf(direct) + Objects.checkFromIndexSize(index, length, direct.capacity());
    }

    /** Which of these poll events, and of the errors, hold now. */
    int poll(int events) {
        synchronized (Arguments.POLL) {
            Arguments.POLL.set(0, fd, events);
            Arguments.POLL.await(0);
            return Arguments.POLL.ready(0);
        }
    }

    @Override
    public boolean hasRoom() {
        return poll(POLLOUT) != 0;
    }

    @Override
    public boolean isBroken() {
        return (poll(POLLOUT) & (POLLERR | POLLHUP)) != 0;
    }

    @Override
    public void shutdownInput() {
        LibC.C.shutdown(fd, SHUT_RD);
    }

    @Override
    public void shutdownOutput() {
        LibC.C.shutdown(fd, SHUT_WR);
    }

    @Override
    public void reset() {
        if (fd == RELEASED || wasReset) {
            return;
        }
        if (!hasArguments) {
            socket.resetOnClose();
        } else if (!disconnect()) {
            // Some kernels refuse while a thread is blocked on the socket. This wakes a reader, and the close resets.
            setLinger(0);
            shutdownInput();
        }
        wasReset = true;
    }

    private boolean disconnect() {
        return LibC.C.connect(fd, Arguments.NO_ADDRESS.address(), SockaddrIn.SIZE) == 0;
    }

    @Override
    public boolean resetsOnClose() {
        return lingerSeconds() == 0;
    }

    @Override
    public void resetIfUnread() {
        if (unreadBytes() > 0) {
            disconnect();
        }
    }

    @Override
    public void acknowledgeNow() {
        setTcpOption(TCP_QUICKACK, 1);
    }

    @Override
    public boolean tryCork() {
        synchronized (Arguments.BUFFER) {
            return option(IPPROTO_TCP, TCP_CORK).getInt(0) == 0 && setTcpOption(TCP_CORK, 1);
        }
    }

    @Override
    public void uncork() {
        setTcpOption(TCP_CORK, 0);
    }

    @Override
    public void disableNagle() {
        setTcpOption(TCP_NODELAY, 1);
    }

    private boolean setTcpOption(int name, int value) {
        NativeBuffer call = Arguments.BUFFER;
        synchronized (call) {
            call.bytes().putInt(0, value);
            return LibC.C.setsockopt(fd, IPPROTO_TCP, name, call.address(), Integer.BYTES) == 0;
        }
    }

    @Override
    public int unreadBytes() {
        return queued(SIOCINQ);
    }

    @Override
    public int unsentBytes() {
        return queued(SIOCOUTQNSD);
    }

    /** A connection that is over has nothing left to deliver. */
    @Override
    public boolean isDelivered() {
        return undeliveredBytes() == 0 || (poll(POLLOUT) & POLLERR) != 0;
    }

    int undeliveredBytes() {
        return queued(SIOCOUTQ);
    }

    private int queued(int request) {
        NativeBuffer count = Arguments.BUFFER;
        synchronized (count) {
            return LibC.C.ioctl(fd, request, count.address()) < 0
                    ? 0
                    : count.bytes().getInt(0);
        }
    }

    /** The SO_LINGER time, or {@link #NO_LINGER}. */
    int lingerSeconds() {
        synchronized (Arguments.BUFFER) {
            ByteBuffer linger = option(SOL_SOCKET, SO_LINGER);
            return linger.getInt(Linger.L_ONOFF) == 0 ? NO_LINGER : linger.getInt(Linger.L_LINGER);
        }
    }

    /** Kernels before 5.14 do not tell whether the application has set the size. */
    @Override
    public long fixedSendBufferBytes() {
        synchronized (Arguments.BUFFER) {
            boolean isFixed = (option(SOL_SOCKET, SO_BUF_LOCK).getInt(0) & SOCK_SNDBUF_LOCK) != 0;
            return isFixed ? option(SOL_SOCKET, SO_SNDBUF).getInt(0) : Long.MAX_VALUE;
        }
    }

    /** Returns the option's value in the shared buffer, whose lock the caller holds. A failed call leaves zeros. */
    private ByteBuffer option(int level, int name) {
        NativeBuffer call = Arguments.BUFFER;
        call.bytes().putLong(0, 0).putInt(Linger.SIZE, Linger.SIZE);
        LibC.C.getsockopt(fd, level, name, call.address(), call.address() + Linger.SIZE);
        return call.bytes();
    }

    void setLinger(int seconds) {
        NativeBuffer linger = Arguments.BUFFER;
        synchronized (linger) {
            linger.bytes()
                    .putInt(Linger.L_ONOFF, seconds == NO_LINGER ? 0 : 1)
                    .putInt(Linger.L_LINGER, Math.max(0, seconds));
            LibC.C.setsockopt(fd, SOL_SOCKET, SO_LINGER, linger.address(), Linger.SIZE);
        }
    }

    /** Goes on with a descriptor of its own, which outlives the application's. Returns false if it can't have one. */
    boolean duplicate(Reactor reactor) {
        // Above the standard streams, which a daemon may have closed.
        int copy = LibC.C.fcntl(fd, F_DUPFD_CLOEXEC, 3);
        if (copy < 0) {
            return false;
        }
        try {
            reactor.reserve(copy);
        } catch (OutOfMemoryError noRoomToWatchIt) {
            LibC.C.close(copy);
            return false;
        }
        fd = copy;
        ownsFd = true;
        return true;
    }

    /** Stops using the socket. The application's descriptor is the JDK's to close. */
    void release() {
        if (ownsFd) {
            LibC.C.close(fd);
        }
        ownsFd = false;
        fd = RELEASED;
    }
}
