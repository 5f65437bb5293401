package io.rdmasock.agent.hooks;

import static io.rdmasock.bindings.LibcConstants.EPOLLIN;
import static io.rdmasock.bindings.LibcConstants.EPOLLONESHOT;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_DEL;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_MOD;

import io.rdmasock.core.connection.Watch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One socket's place in one epoll set. */
final class Registration extends Watch {
    final EpollSet set;
    final DivertedSocket socket;
    final boolean oneShot;

    /** Whether it is among the set's woken or awake ones. Whoever sets this puts it there. */
    final AtomicBoolean listed = new AtomicBoolean();

    @Nullable
    Registration nextWoken;

    // Owned by the thread that waits on the set.
    int readyEvents;
    boolean readySinceReview;

    /** Guarded by the connection's lock. */
    private boolean inKernel;
    /** Whether the kernel has reported a one-shot event, which switches its entry off until the next change. */
    private volatile boolean fired;

    Registration(EpollSet set, DivertedSocket socket, boolean oneShot) {
        super(socket.connection);
        this.set = set;
        this.socket = socket;
        this.oneShot = oneShot;
    }

    void kernelReported() {
        fired = oneShot;
    }

    @Override
    protected void watchTcp(int pollEvents) {
        if (pollEvents != 0) {
            fired = false;
            set.tellKernel(
                    inKernel ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, socket.fd(), pollEvents | (oneShot ? EPOLLONESHOT : 0));
            inKernel = true;
        } else if (inKernel && !fired) {
            set.tellKernel(EPOLL_CTL_DEL, socket.fd(), 0);
            inKernel = false;
        }
    }

    @Override
    protected void watchLink(int before, int now) {
        if (before != NO_FD) {
            set.tellKernel(EPOLL_CTL_DEL, before, 0);
            set.byLinkFd.remove(before);
        }
        if (now != NO_FD) {
            set.byLinkFd.put(now, this);
            set.tellKernel(EPOLL_CTL_ADD, now, EPOLLIN);
        }
    }

    @Override
    protected void wake() {
        set.wake(this);
    }

    @Override
    protected void closed() {
        set.members.remove(this);
        socket.registrations.remove(this);
    }
}
