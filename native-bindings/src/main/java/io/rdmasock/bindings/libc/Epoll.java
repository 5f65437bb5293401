package io.rdmasock.bindings.libc;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CLOEXEC;

import io.rdmasock.bindings.libc.LibcStructs.EpollEvent;

/**
 * An epoll set. Any thread may change it; one thread waits on it. Its methods
 * allocate nothing on the heap.
 */
public final class Epoll {
    private static final int CAPACITY = 64;

    private final int epfd;
    private final NativeBuffer ready = new NativeBuffer(CAPACITY * EpollEvent.SIZE);

    /** Guarded by this. */
    private final NativeBuffer change = new NativeBuffer(EpollEvent.SIZE);

    private boolean isClosed;

    public Epoll() throws NativeException {
        epfd = LibC.C.epoll_create1(EPOLL_CLOEXEC);
        if (epfd < 0) {
            int errno = Errno.last();
            ready.close();
            change.close();
            throw new NativeException("epoll_create1", errno);
        }
    }

    /** No thread may be using the set. A second call does nothing. */
    public void close() {
        if (!isClosed) {
            isClosed = true;
            LibC.C.close(epfd);
            ready.close();
            change.close();
        }
    }

    /** Returns 0 or an errno. */
    public synchronized int control(int operation, int fd, int events) {
        change.bytes().putInt(EpollEvent.EVENTS, events).putInt(EpollEvent.DATA__FD, fd);
        return -Errno.orNegated(LibC.C.epoll_ctl(epfd, operation, fd, change.address()));
    }

    /** Returns how many descriptors are ready; a signal counts as a time-out. */
    public int await(int timeoutMillis) {
        return Math.max(0, LibC.C.epoll_wait(epfd, ready.address(), CAPACITY, timeoutMillis));
    }

    public int readyFd(int index) {
        return ready.bytes().getInt(index * EpollEvent.SIZE + EpollEvent.DATA__FD);
    }
}
