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
import static io.rdmasock.bindings.libc.LibcConstants.SOL_SOCKET;
import static io.rdmasock.bindings.libc.LibcConstants.SO_BUF_LOCK;
import static io.rdmasock.bindings.libc.LibcConstants.SO_LINGER;
import static io.rdmasock.bindings.libc.LibcConstants.SO_SNDBUF;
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
    private int fd;
    private boolean ownsFd;
    private boolean wasReset;

    KernelTcp(PlainSocket socket) {
        this.socket = socket;

        fd = socket.fd();
    }

    /** Initialises what the other methods need, while an error can still do no harm. */
    void prepare() {
        requireNonNull(Arguments.BUFFER);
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
        if (queued(SIOCINQ) > 0) {
            disconnect();
        }
    }

    @Override
    public void acknowledgeNow() {
        NativeBuffer on = Arguments.BUFFER;
        synchronized (on) {
            on.bytes().putInt(0, 1);
            LibC.C.setsockopt(fd, IPPROTO_TCP, TCP_QUICKACK, on.address(), Integer.BYTES);
        }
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
            ByteBuffer linger = option(SO_LINGER);
            return linger.getInt(Linger.L_ONOFF) == 0 ? NO_LINGER : linger.getInt(Linger.L_LINGER);
        }
    }

    /** Kernels before 5.14 do not tell whether the application has set the size. */
    @Override
    public long fixedSendBufferBytes() {
        synchronized (Arguments.BUFFER) {
            boolean isFixed = (option(SO_BUF_LOCK).getInt(0) & SOCK_SNDBUF_LOCK) != 0;
            return isFixed ? option(SO_SNDBUF).getInt(0) : Long.MAX_VALUE;
        }
    }

    /** Returns the option's value in the shared buffer, whose lock the caller holds. A failed call leaves zeros. */
    private ByteBuffer option(int name) {
        NativeBuffer call = Arguments.BUFFER;
        call.bytes().putLong(0, 0).putInt(Linger.SIZE, Linger.SIZE);
        LibC.C.getsockopt(fd, SOL_SOCKET, name, call.address(), call.address() + Linger.SIZE);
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
