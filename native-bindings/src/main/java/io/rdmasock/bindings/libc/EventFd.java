package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.EFD_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.EFD_NONBLOCK;

/** A descriptor that one thread makes readable to wake another. Its methods allocate nothing on the heap. */
public final class EventFd implements AutoCloseable {
    // Shared by all threads. signal() only reads word 0, and nothing reads what clear() puts in word 1.
    private static final NativeBuffer WORDS = new NativeBuffer(2 * Long.BYTES);

    static {
        WORDS.bytes().putLong(0, 1);
    }

    private final int fd;
    private boolean isClosed;

    public EventFd() throws NativeException {
        fd = Errno.check("eventfd", LibC.C.eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    }

    public int fd() {
        return fd;
    }

    public void signal() {
        signal(fd);
    }

    /** For an eventfd that another process has made. */
    public static void signal(int fd) {
        LibC.C.write(fd, WORDS.address(), Long.BYTES);
    }

    public void clear() {
        LibC.C.read(fd, WORDS.address() + Long.BYTES, Long.BYTES);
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
