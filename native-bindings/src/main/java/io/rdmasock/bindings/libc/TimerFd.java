package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.CLOCK_MONOTONIC;
import static io.rdmasock.bindings.libc.LibcConstants.TFD_CLOEXEC;

import io.rdmasock.bindings.libc.LibcStructs.Itimerspec;

/** A descriptor that becomes readable a fixed time after its last start. Its methods allocate nothing on the heap. */
public final class TimerFd implements AutoCloseable {
    private final NativeBuffer setting = new NativeBuffer(Itimerspec.SIZE);
    private final int fd;

    /** @param nanos less than a second */
    public TimerFd(long nanos) throws NativeException {
        setting.bytes().putLong(Itimerspec.IT_VALUE__TV_NSEC, nanos);
        fd = LibC.C.timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
        if (fd < 0) {
            int errno = Errno.last();
            setting.close();
            throw new NativeException("timerfd_create", errno);
        }
    }

    public int fd() {
        return fd;
    }

    public void start() {
        LibC.C.timerfd_settime(fd, 0, setting.address(), 0);
    }

    /** To be called once. */
    @Override
    public void close() {
        LibC.C.close(fd);
        setting.close();
    }
}
