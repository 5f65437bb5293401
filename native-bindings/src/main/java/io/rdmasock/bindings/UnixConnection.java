package io.rdmasock.bindings;

import static io.rdmasock.bindings.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.LibcConstants.EINTR;
import static io.rdmasock.bindings.LibcConstants.FD_CLOEXEC;
import static io.rdmasock.bindings.LibcConstants.F_SETFD;
import static io.rdmasock.bindings.LibcConstants.MSG_CMSG_CLOEXEC;
import static io.rdmasock.bindings.LibcConstants.MSG_DONTWAIT;
import static io.rdmasock.bindings.LibcConstants.MSG_NOSIGNAL;
import static io.rdmasock.bindings.LibcConstants.SCM_RIGHTS;
import static io.rdmasock.bindings.LibcConstants.SOL_SOCKET;
import static io.rdmasock.bindings.LibcConstants.SO_PEERCRED;

import io.rdmasock.bindings.LibcStructs.CmsgHdr;
import io.rdmasock.bindings.LibcStructs.IoVec;
import io.rdmasock.bindings.LibcStructs.MsgHdr;
import io.rdmasock.bindings.LibcStructs.Ucred;
import java.io.IOException;
import java.nio.ByteBuffer;
import jnr.unixsocket.UnixSocketChannel;
import org.jspecify.annotations.Nullable;

/** A connected Unix stream socket that can pass a descriptor. No call on it blocks. */
public final class UnixConnection implements AutoCloseable {
    public static final int NO_FD = -1;

    // One block holds a call's arguments:  | msghdr | iovec | cmsghdr, fd, pad | data |
    private static final int VECTOR = MsgHdr.SIZE;
    private static final int CONTROL = VECTOR + IoVec.SIZE;
    private static final int CONTROL_BYTES = CmsgHdr.SIZE + Integer.BYTES;
    private static final int DATA = CONTROL + CmsgHdr.SIZE + Long.BYTES;

    /** Wake-up bytes mean nothing, so all threads share this. */
    private static final Scratch NOISE = new Scratch(256);

    private final int fd;

    /** What one call received: no bytes means that the peer has closed. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Message(byte[] bytes, int passedFd) {}

    UnixConnection(int fd) {
        this.fd = fd;
    }

    /** Returns null if nobody listens on {@code name}, or its queue is full. */
    public static @Nullable UnixConnection connect(String name) throws IOException {
        UnixSocketChannel channel = UnixSocketChannel.open();
        UnixConnection connection = new UnixConnection(channel.getFD());
        LibC.C.fcntl(connection.fd, F_SETFD, FD_CLOEXEC);
        try {
            channel.configureBlocking(false);
            if (channel.connect(UnixListener.abstractAddress(name))) {
                return connection;
            }
        } catch (IOException refused) {
            // The usual answer of a host whose server has no agent.
        }
        connection.close();
        return null;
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
        try (Scratch call = new Scratch(Ucred.SIZE + Integer.BYTES)) {
            call.bytes().putInt(Ucred.SIZE, Ucred.SIZE);
            Errno.check(
                    "getsockopt",
                    LibC.C.getsockopt(fd, SOL_SOCKET, SO_PEERCRED, call.address(), call.address() + Ucred.SIZE));
            return call.bytes().getInt(field);
        }
    }

    public void send(byte[] bytes, int passedFd) throws NativeException {
        try (Scratch call = arguments(bytes.length, passedFd != NO_FD)) {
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
        try (Scratch call = arguments(limit, true)) {
            int length = Errno.orNegated(LibC.C.recvmsg(fd, call.address(), MSG_DONTWAIT | MSG_CMSG_CLOEXEC));
            if (length == -EAGAIN) {
                return null;
            }
            if (length < 0) {
                throw new NativeException("recvmsg", -length);
            }
            ByteBuffer block = call.bytes();
            byte[] bytes = new byte[length];
            block.get(DATA, bytes);
            boolean passed = block.getLong(MsgHdr.MSG_CONTROLLEN) >= CONTROL_BYTES
                    && block.getInt(CONTROL + CmsgHdr.CMSG_TYPE) == SCM_RIGHTS;
            return new Message(bytes, passed ? block.getInt(CONTROL + CmsgHdr.SIZE) : NO_FD);
        }
    }

    private static Scratch arguments(int dataBytes, boolean withControl) {
        Scratch call = new Scratch(DATA + dataBytes);
        call.bytes()
                .putLong(MsgHdr.MSG_IOV, call.address() + VECTOR)
                .putLong(MsgHdr.MSG_IOVLEN, 1)
                .putLong(MsgHdr.MSG_CONTROL, call.address() + CONTROL)
                .putLong(MsgHdr.MSG_CONTROLLEN, withControl ? CONTROL_BYTES : 0)
                .putLong(VECTOR + IoVec.IOV_BASE, call.address() + DATA)
                .putLong(VECTOR + IoVec.IOV_LEN, dataBytes);
        return call;
    }

    /** Makes the peer's end readable. A full socket is readable already, so errors do not matter. */
    public void ring() {
        LibC.C.send(fd, NOISE.address(), 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    }

    /** Takes the peer's rings, and returns false if it has closed. */
    public boolean silence() {
        int half = NOISE.bytes().capacity() / 2;
        int result = Errno.orNegated(LibC.C.recv(fd, NOISE.address() + half, half, MSG_DONTWAIT));
        return result > 0 || result == -EAGAIN || result == -EINTR;
    }

    @Override
    public void close() {
        LibC.C.close(fd);
    }
}
