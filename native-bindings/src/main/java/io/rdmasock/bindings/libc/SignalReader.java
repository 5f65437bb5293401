package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.EINTR;

/** Reads the bytes of {@link UnixConnection#signal}, and descriptors among them. For one thread. Allocates nothing. */
public final class SignalReader implements AutoCloseable {
    /** The peer has closed. */
    public static final int END = -1;

    private static final int CAPACITY = 64;

    private final UnixConnection socket;
    private final NativeBuffer call = UnixConnection.arguments(CAPACITY, true);
    private int passedFd = UnixConnection.NO_FD;

    public SignalReader(UnixConnection socket) {
        this.socket = socket;
    }

    /** Returns how many bytes have come, or {@link #END}. */
    public int receive() {
        dropFd();
        int result = socket.receiveInto(call);
        if (result > 0) {
            passedFd = UnixConnection.passedFd(call.bytes());
            return result;
        }
        return result == -EAGAIN || result == -EINTR ? 0 : END;
    }

    public int signal(int index) {
        return Byte.toUnsignedInt(call.bytes().get(UnixConnection.DATA + index));
    }

    /** The descriptor that came with the last of the bytes, which is the caller's from now on. */
    public int takeFd() {
        int fd = passedFd;
        passedFd = UnixConnection.NO_FD;
        return fd;
    }

    /** Closes a descriptor that nobody has taken. */
    public void dropFd() {
        int fd = takeFd();
        if (fd != UnixConnection.NO_FD) {
            LibC.C.close(fd);
        }
    }

    /** A second call does nothing. */
    @Override
    public void close() {
        dropFd();
        call.close();
    }
}
