package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.link.pipe.ReadyMap;
import org.jspecify.annotations.Nullable;

/**
 * Rings the bells of the peer's epoll sets. A peer of the same user passes each set's eventfd over the link's socket. Any
 * other could make a write to it block, so its bells are rung by a byte on that socket, which its reactor passes on.
 *
 * <pre>
 * a byte on the socket:  | bell, 7 bits | its eventfd is attached, 1 bit |
 * </pre>
 *
 * A bell can pass to a later set. So a sleeping set says how many eventfds its bell has had, and an older one is not
 * used. The reactor changes this object, and any thread rings.
 */
final class PeerBells {
    static final int WITH_EVENTFD = 0x80;

    private final UnixConnection socket;
    private final Quota descriptors;
    private final int[] offers = new int[ReadyMap.BELLS];
    private final @Nullable Bell[] bells = new Bell[ReadyMap.BELLS];

    /** Its monitor keeps the descriptor from being closed during a write. */
    private final class Bell {
        private final int offer;
        private final int fd;
        private boolean isClosed;

        Bell(int offer, int fd) {
            this.offer = offer;
            this.fd = fd;
        }

        synchronized boolean tryRing(int token) {
            boolean isRight = token == offer && !isClosed;
            if (isRight) {
                EventFd.signal(fd);
            }
            return isRight;
        }

        synchronized void close() {
            if (!isClosed) {
                isClosed = true;
                LibC.C.close(fd);
                descriptors.giveBack(1);
            }
        }
    }

    /** @param descriptors how many of its peers' eventfds this process may keep */
    PeerBells(UnixConnection socket, Quota descriptors) {
        this.socket = socket;
        this.descriptors = descriptors;
    }

    void ring(int number, int token) {
        Bell bell = bells[number];
        if (bell == null || !bell.tryRing(token)) {
            socket.signal(number);
        }
    }

    /** Keeps or closes the descriptor, which is {@link UnixConnection#NO_FD} if it did not arrive. */
    void offered(int number, int fd, boolean isTrusted) {
        int offer = ++offers[number];
        close(number);
        if (fd == UnixConnection.NO_FD) {
            return;
        }
        boolean isCounted = isTrusted && descriptors.tryTake(1);
        try {
            bells[number] = isCounted ? new Bell(offer, fd) : null;
        } catch (OutOfMemoryError heapFull) {
            descriptors.giveBack(1);
        }
        if (bells[number] == null) {
            LibC.C.close(fd);
        }
    }

    private void close(int number) {
        Bell bell = bells[number];
        bells[number] = null;
        if (bell != null) {
            bell.close();
        }
    }

    void close() {
        for (int number = 0; number < bells.length; number++) {
            close(number);
        }
    }
}
