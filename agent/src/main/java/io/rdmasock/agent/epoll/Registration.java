package io.rdmasock.agent.epoll;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLLET;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLONESHOT;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLOUT;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_DEL;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_MOD;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.wait.Interest;

/** One selected socket's entry in one epoll set. */
final class Registration extends Interest {
    final EpollSet set;
    final DivertedSocket socket;
    final boolean oneShot;

    /**
     * The kernel's entry is then edge-triggered too. A link's events are reported for as long as they hold, which does
     * no harm to a caller that reads or writes until it would block.
     */
    volatile boolean edgeTriggered;

    /** Whether a wait in the JDK's old code may have taken the kernel's one-shot event. */
    volatile boolean mayHaveFiredUnseen;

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

    /** To be called after a wait that found events. It reported these, or none if its array was full. */
    void afterReport(int reported) {
        if (oneShot || (edgeTriggered && reported == 0)) {
            dropReported(reported);
        } else if (edgeTriggered && (reported & EPOLLOUT) != 0 && socket.isOutputShut()) {
            // Such a socket stays writable, and its owner has nothing to write.
            dropReported(EPOLLOUT);
        }
    }

    @Override
    protected int prepareForLink(Link link) {
        return set.links.add(link);
    }

    @Override
    protected void watchTcp(int pollEvents) {
        if (pollEvents != 0) {
            fired = false;
            int mode = (oneShot ? EPOLLONESHOT : 0) | (edgeTriggered ? EPOLLET : 0);
            set.controlKernelSet(inKernel ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, socket.fd(), pollEvents | mode);
            inKernel = true;
        } else if (inKernel && !fired) {
            set.controlKernelSet(EPOLL_CTL_DEL, socket.fd(), 0);
            inKernel = false;
        }
    }

    @Override
    protected void renewTcpEdge(int pollEvents) {
        if (edgeTriggered) {
            watchTcp(pollEvents);
        }
    }

    @Override
    protected void wake() {
        set.woken.add(this);
    }

    @Override
    protected void closed() {
        set.remove(this);
    }
}
