package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.ECONNREFUSED;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_CMSG_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_DONTWAIT;
import static io.rdmasock.bindings.libc.LibcConstants.MSG_NOSIGNAL;
import static io.rdmasock.bindings.libc.LibcConstants.SCM_RIGHTS;
import static io.rdmasock.bindings.libc.LibcConstants.SOL_SOCKET;
import static io.rdmasock.bindings.libc.LibcConstants.SO_PEERCRED;

import io.rdmasock.bindings.libc.LibcStructs.CmsgHdr;
import io.rdmasock.bindings.libc.LibcStructs.IoVec;
import io.rdmasock.bindings.libc.LibcStructs.MsgHdr;
import io.rdmasock.bindings.libc.LibcStructs.Ucred;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A connected Unix stream socket that can pass a descriptor. No call on it blocks. */
public final class UnixConnection implements AutoCloseable {
    public static final int NO_FD = -1;

    // One block holds a call's arguments:  | msghdr | iovec | cmsghdr, fd, pad | data |
    private static final int VECTOR = MsgHdr.SIZE;
    private static final int CONTROL = VECTOR + IoVec.SIZE;
    private static final int CONTROL_BYTES = CmsgHdr.SIZE + Integer.BYTES;
    static final int DATA = CONTROL + CmsgHdr.SIZE + Long.BYTES;

    /** Each byte holds its own index, and is never changed, so all threads share this buffer. */
    private static final NativeBuffer SIGNAL_BYTES = new NativeBuffer(256);

    static {
        for (int value = 0; value < SIGNAL_BYTES.bytes().capacity(); value++) {
            SIGNAL_BYTES.bytes().put(value, (byte) value);
        }
    }

    private final int fd;
    private boolean isClosed;

    /** What one call received: no bytes means that the peer has closed. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Message(byte[] bytes, int passedFd) {}

    UnixConnection(int fd) {
        this.fd = fd;
    }

    /** Returns null if nobody listens on {@code name}, or its queue is full. */
    public static @Nullable UnixConnection connect(String name) throws IOException {
        try {
            return connectOrThrow(name);
        } catch (NativeException e) {
            if (e.errno() == ECONNREFUSED || e.errno() == EAGAIN) {
                return null;
            }
            throw e;
        }
    }

    public static UnixConnection connectOrThrow(String name) throws IOException {
        int fd = UnixAddress.openSocket();
        UnixConnection connection = null;
        try (UnixAddress address = new UnixAddress(name)) {
            Errno.check("connect", LibC.C.connect(fd, address.pointer(), address.length()));
            connection = new UnixConnection(fd);
            return connection;
        } finally {
            if (connection == null) {
                LibC.C.close(fd);
            }
        }
    }

    public int fd() {
        return fd;
    }

    public int peerUid() throws IOException {
        return credential(Ucred.UID);
    }

    public int peerPid() throws IOException {
        return credential(Ucred.PID);
    }

    private int credential(int field) throws NativeException {
        try (NativeBuffer call = new NativeBuffer(Ucred.SIZE + Integer.BYTES)) {
            call.bytes().putInt(Ucred.SIZE, Ucred.SIZE);
            Errno.check(
                    "getsockopt",
                    LibC.C.getsockopt(fd, SOL_SOCKET, SO_PEERCRED, call.address(), call.address() + Ucred.SIZE));
            return call.bytes().getInt(field);
        }
    }

    public void send(byte[] bytes, int passedFd) throws NativeException {
        try (NativeBuffer call = arguments(bytes.length, passedFd != NO_FD)) {
            call.bytes()
                    .put(DATA, bytes)
                    .putLong(CONTROL + CmsgHdr.CMSG_LEN, CONTROL_BYTES)
                    .putInt(CONTROL + CmsgHdr.CMSG_LEVEL, SOL_SOCKET)
                    .putInt(CONTROL + CmsgHdr.CMSG_TYPE, SCM_RIGHTS)
                    .putInt(CONTROL + CmsgHdr.SIZE, passedFd);
            Errno.check("sendmsg", LibC.C.sendmsg(fd, call.address(), MSG_DONTWAIT | MSG_NOSIGNAL));
        }
    }

    /** Returns null if nothing has arrived. There is room for one descriptor; the kernel drops any more. */
    public @Nullable Message receive(int limit) throws NativeException {
        try (NativeBuffer call = arguments(limit, true)) {
            int length = receiveInto(call);
            if (length == -EAGAIN) {
                return null;
            }
            if (length < 0) {
                throw new NativeException("recvmsg", -length);
            }
            ByteBuffer block = call.bytes();
            int passedFd = passedFd(block);
            try {
                byte[] bytes = new byte[length];
                block.get(DATA, bytes);
                return new Message(bytes, passedFd);
            } catch (Throwable error) {
                if (passedFd != NO_FD) {
                    LibC.C.close(passedFd);
                }
                throw error;
            }
        }
    }

    /** Returns a count or a negated errno. */
    int receiveInto(NativeBuffer call) {
        call.bytes().putLong(MsgHdr.MSG_CONTROLLEN, CONTROL_BYTES);
        return Errno.orNegated(LibC.C.recvmsg(fd, call.address(), MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
    }

    static int passedFd(ByteBuffer block) {
        boolean passed = block.getLong(MsgHdr.MSG_CONTROLLEN) >= CONTROL_BYTES
                && block.getInt(CONTROL + CmsgHdr.CMSG_TYPE) == SCM_RIGHTS;
        return passed ? block.getInt(CONTROL + CmsgHdr.SIZE) : NO_FD;
    }

    static NativeBuffer arguments(int dataBytes, boolean withControl) {
        NativeBuffer call = new NativeBuffer(DATA + dataBytes);
        call.bytes()
                .putLong(MsgHdr.MSG_IOV, call.address() + VECTOR)
                .putLong(MsgHdr.MSG_IOVLEN, 1)
                .putLong(MsgHdr.MSG_CONTROL, call.address() + CONTROL)
                .putLong(MsgHdr.MSG_CONTROLLEN, withControl ? CONTROL_BYTES : 0)
                .putLong(VECTOR + IoVec.IOV_BASE, call.address() + DATA)
                .putLong(VECTOR + IoVec.IOV_LEN, dataBytes);
        return call;
    }

    /** Sends one byte, and returns whether it went. A full socket is readable already. Allocates nothing. */
    public boolean signal(int value) {
        return LibC.C.send(fd, SIGNAL_BYTES.address() + (value & 0xFF), 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
    }

    /** A second call does nothing. One thread at a time may call this. */
    @Override
    public void close() {
        if (!isClosed) {
            isClosed = true;
            LibC.C.close(fd);
        }
    }
}
