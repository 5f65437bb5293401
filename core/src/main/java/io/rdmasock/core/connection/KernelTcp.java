package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.F_DUPFD_CLOEXEC;
import static io.rdmasock.bindings.LibcConstants.IPPROTO_TCP;
import static io.rdmasock.bindings.LibcConstants.MSG_DONTWAIT;
import static io.rdmasock.bindings.LibcConstants.MSG_NOSIGNAL;
import static io.rdmasock.bindings.LibcConstants.POLLERR;
import static io.rdmasock.bindings.LibcConstants.POLLHUP;
import static io.rdmasock.bindings.LibcConstants.POLLOUT;
import static io.rdmasock.bindings.LibcConstants.SHUT_RD;
import static io.rdmasock.bindings.LibcConstants.SHUT_WR;
import static io.rdmasock.bindings.LibcConstants.SIOCINQ;
import static io.rdmasock.bindings.LibcConstants.SIOCOUTQ;
import static io.rdmasock.bindings.LibcConstants.SOL_SOCKET;
import static io.rdmasock.bindings.LibcConstants.SO_LINGER;
import static io.rdmasock.bindings.LibcConstants.TCP_QUICKACK;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.LibcStructs.Linger;
import io.rdmasock.bindings.LibcStructs.SockaddrIn;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.PollSet;
import io.rdmasock.bindings.Scratch;
import io.rdmasock.core.stream.Tcp;
import java.nio.ByteBuffer;
import java.util.Objects;

/** The agent's own calls on a connection's TCP socket. Guarded by the connection's lock. */
final class KernelTcp implements Tcp {
    static final int NO_LINGER = -1;

    private int fd;
    private boolean owned;

    KernelTcp(int fd) {
        this.fd = fd;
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
        try (PollSet set = new PollSet(1)) {
            set.set(0, fd, events);
            set.await(0);
            return set.ready(0);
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
    public void resetIfUnread() {
        if (queued(SIOCINQ) > 0) {
            // A connect to the address family 0 dissolves a connection.
            try (Scratch nowhere = new Scratch(SockaddrIn.SIZE)) {
                LibC.C.connect(fd, nowhere.address(), SockaddrIn.SIZE);
            }
        }
    }

    @Override
    public void acknowledgeNow() {
        try (Scratch on = new Scratch(Integer.BYTES)) {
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
        try (Scratch count = new Scratch(Integer.BYTES)) {
            LibC.C.ioctl(fd, request, count.address());
            return count.bytes().getInt(0);
        }
    }

    /** The SO_LINGER time, or {@link #NO_LINGER}. */
    int lingerSeconds() {
        try (Scratch call = new Scratch(Linger.SIZE + Integer.BYTES)) {
            call.bytes().putInt(Linger.SIZE, Linger.SIZE);
            LibC.C.getsockopt(fd, SOL_SOCKET, SO_LINGER, call.address(), call.address() + Linger.SIZE);
            return call.bytes().getInt(Linger.L_ONOFF) == 0
                    ? NO_LINGER
                    : call.bytes().getInt(Linger.L_LINGER);
        }
    }

    void setLinger(int seconds) {
        try (Scratch linger = new Scratch(Linger.SIZE)) {
            linger.bytes()
                    .putInt(Linger.L_ONOFF, seconds == NO_LINGER ? 0 : 1)
                    .putInt(Linger.L_LINGER, Math.max(0, seconds));
            LibC.C.setsockopt(fd, SOL_SOCKET, SO_LINGER, linger.address(), Linger.SIZE);
        }
    }

    /** Goes on with a descriptor of its own, which outlives the application's. Returns false if there is none. */
    boolean duplicate() {
        // Above the standard streams, which a daemon may have closed.
        int copy = LibC.C.fcntl(fd, F_DUPFD_CLOEXEC, 3);
        if (copy >= 0) {
            fd = copy;
            owned = true;
        }
        return owned;
    }

    /** The application's descriptor is the JDK's to close. */
    void release() {
        if (owned) {
            LibC.C.close(fd);
        }
        owned = false;
        fd = -1;
    }
}
