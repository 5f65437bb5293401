package io.rdmasock.bindings;

import static io.rdmasock.bindings.LibcConstants.EFD_CLOEXEC;
import static io.rdmasock.bindings.LibcConstants.EFD_NONBLOCK;

/** A descriptor that one thread makes readable to wake another. */
public final class EventFd implements AutoCloseable {
    // Shared by all threads: the first word is only read, and nobody looks at the second.
    private static final Scratch WORDS = new Scratch(2 * Long.BYTES);

    static {
        WORDS.bytes().putLong(0, 1);
    }

    private final int fd;

    public EventFd() throws NativeException {
        fd = Errno.check("eventfd", LibC.C.eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    }

    public int fd() {
        return fd;
    }

    public void signal() {
        LibC.C.write(fd, WORDS.address(), Long.BYTES);
    }

    public void clear() {
        LibC.C.read(fd, WORDS.address() + Long.BYTES, Long.BYTES);
    }

    @Override
    public void close() {
        LibC.C.close(fd);
    }
}
