package io.rdmasock.agent.epoll;

import static io.rdmasock.bindings.libc.LibcConstants.EEXIST;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLET;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLONESHOT;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_DEL;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_MOD;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.link.LinkWaits;
import io.rdmasock.core.wait.AdaptiveSpin;
import io.rdmasock.core.wait.WakeQueue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockEpoll;
import sun.nio.ch.RdmaSockEpollSet;
import sun.nio.ch.RdmaSockSocket;

/**
 * The overlay on an epoll set: a selector's, an asynchronous channel group's, a virtual-thread poller's or a Netty
 * event loop's. For a selected socket the kernel's set holds the TCP socket for its plain directions, and a link wakes
 * the set for the others. So the set's own descriptor is readable whenever there are events, and can be nested.
 *
 * <p>Any thread may call this class; {@link EpollWait} is the waiting thread's part.
 */
public final class EpollSet extends RdmaSockEpollSet {
    private static final StackRoom.Call<EpollSet, RuntimeException> RELEASE = EpollSet::release;

    final int epfd;
    public final EpollWait waits;
    final LinkWatches links = new LinkWatches(this);

    final WakeQueue<Registration> woken = new WakeQueue<>(this::signal);

    /** Set when the kernel's set has changed or the selector was woken, so that the next wait must ask the kernel. */
    public volatile boolean kernelHasEvents;

    /** Set until the first wait that comes through the overlay, if the set is older than the agent. */
    volatile boolean mayHaveUnhookedWait;

    // Changed under this object's lock.
    private final FdTable<Registration> bySocketFd = new FdTable<>();
    private volatile int memberCount;

    /** Made when the first selected socket joins. Written under this object's lock, which is taken last. */
    private volatile RdmaSockEpoll.@Nullable Signal signal;

    private boolean closed;

    public EpollSet(int epfd, AdaptiveSpin spin) {
        this.epfd = epfd;
        waits = new EpollWait(this, spin);
    }

    /** Returns 0 or an errno. */
    @NotInlined
    public int control(int operation, int fd, int events) {
        int wanted = operation == EPOLL_CTL_DEL ? 0 : events & ~EPOLLONESHOT;
        if ((events & EPOLLONESHOT) != 0) {
            // A deferred deletion must not undo this.
            forget(fd);
            DivertedSocket socket = (DivertedSocket) RdmaSockSocket.withNumber(fd);
            if (socket == null) {
                return RdmaSockEpoll.control(epfd, operation, fd, events);
            }
            StackRoom.require();
            registerOneShot(socket, wanted);
            return 0;
        }
        synchronized (controlLock) {
            if (fd >= recordedEvents.length) {
                recordedEvents = Arrays.copyOf(recordedEvents, 2 * fd + 1);
            }
            DivertedSocket socket = (DivertedSocket) RdmaSockSocket.withNumber(fd);
            if (socket == null) {
                applyIfDeferred(fd);
                recordedEvents[fd] = wanted;
                kernelHasEvents = true;
                return operation == EPOLL_CTL_DEL
                        ? deleteForeign(fd)
                        : RdmaSockEpoll.control(epfd, operation, fd, events);
            }
            try {
                StackRoom.require();
                adopt(socket);
                register(socket, wanted, false);
            } catch (OutOfMemoryError | StackOverflowError error) {
                // A selector never repeats a change that threw. So the next wait repeats it.
                recordedEvents[fd] = wanted | DEFERRED;
                hasDeferredChanges = true;
            }
            return 0;
        }
    }

    /** Gives the socket's recorded events, if it has any, to a registration. */
    void adopt(DivertedSocket socket) {
        synchronized (controlLock) {
            int fd = socket.fd();
            int events = fd < recordedEvents.length ? recordedEvents[fd] : 0;
            if (events != 0) {
                if (registrationOf(socket) == null) {
                    controlKernelSet(EPOLL_CTL_DEL, fd, 0);
                }
                register(socket, events & ~DEFERRED, false);
                recordedEvents[fd] = 0;
            }
        }
    }

    /** For a descriptor that is closed without being deleted from the set, since its number will be used again. */
    void forget(int fd) {
        int[] recorded = recordedEvents;
        if (fd < recorded.length && recorded[fd] != 0) {
            synchronized (controlLock) {
                recordedEvents[fd] = 0;
            }
        }
    }

    /** If false, no selected socket has been in the set, and the kernel alone knows its events. */
    public boolean isInUse() {
        return memberCount > 0 || signal != null || hasDeferredChanges;
    }

    void applyDeferredChanges() {
        if (!hasDeferredChanges) {
            return;
        }
        synchronized (controlLock) {
            for (int fd = 0; fd < recordedEvents.length; fd++) {
                applyIfDeferred(fd);
            }
            hasDeferredChanges = false;
        }
    }

    /** Called under the control lock. */
    private void applyIfDeferred(int fd) {
        int events = recordedEvents[fd] & ~DEFERRED;
        if (events == recordedEvents[fd]) {
            return;
        }
        if (RdmaSockSocket.withNumber(fd) instanceof DivertedSocket socket) {
            adopt(socket);
            return;
        }
        if (events == 0) {
            deleteForeign(fd);
        } else {
            controlKernelSet(EPOLL_CTL_ADD, fd, events);
        }
        recordedEvents[fd] = events;
    }

    /**
     * Returns 0 or an errno. A deletion can come after the close, as Netty's does for an event of an unknown descriptor.
     * The number may be one of the agent's own by then.
     */
    private synchronized int deleteForeign(int fd) {
        RdmaSockEpoll.Signal own = signal;
        boolean isOwn = links.has(fd) || (own != null && own.fd() == fd);
        return isOwn ? 0 : RdmaSockEpoll.control(epfd, EPOLL_CTL_DEL, fd, 0);
    }

    private void registerOneShot(DivertedSocket socket, int events) {
        try {
            if (mayHaveUnhookedWait && isCalledByChannelGroup()) {
                // The old code of a group ignores the agent's descriptors, and goes on waiting.
                socket.connection.linkControl.stayOnTcp(Reason.ATTACHED_LATE);
            }
            register(socket, events, true);
        } catch (OutOfMemoryError | StackOverflowError error) {
            // The JDK's operation would never complete. So the connection is reset, which its TCP socket then reports.
            socket.connection.fail(error);
            controlKernelSet(EPOLL_CTL_ADD, socket.fd(), events | EPOLLONESHOT);
        }
    }

    private static boolean isCalledByChannelGroup() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals("sun.nio.ch.EPollPort")));
    }

    private void register(DivertedSocket socket, int flags, boolean oneShot) {
        int events = flags & ~EPOLLET;
        Registration registration = registrationOf(socket);
        if (registration == null && events != 0) {
            woken.reserve(memberCount + 1);
            registration = join(socket, oneShot);
        }
        if (registration != null) {
            if (registration.mayHaveFiredUnseen) {
                registration.dropReported(0);
            }
            registration.mayHaveFiredUnseen = oneShot && mayHaveUnhookedWait;
            registration.edgeTriggered = events != flags;
            registration.setEvents(events, !registration.oneShot);
        }
    }

    @SuppressWarnings("ReferenceEquality")
    @Nullable
    Registration registrationOf(DivertedSocket socket) {
        Registration registration = bySocketFd.get(socket.fd());
        return registration != null && registration.socket == socket ? registration : null;
    }

    private synchronized Registration join(DivertedSocket socket, boolean oneShot) {
        Registration registration = registrationOf(socket);
        if (registration == null) {
            openSignal();
            registration = new Registration(this, socket, oneShot);
            if (bySocketFd.put(socket.fd(), registration) == null) {
                memberCount++;
            }
        }
        return registration;
    }

    @SuppressWarnings("ReferenceEquality")
    synchronized void remove(Registration registration) {
        if (registrationOf(registration.socket) == registration) {
            bySocketFd.remove(registration.socket.fd());
            memberCount--;
        }
    }

    int memberCount() {
        return memberCount;
    }

    private synchronized void openSignal() {
        if (signal == null && !closed) {
            try {
                RdmaSockEpoll.Signal opened = new RdmaSockEpoll.Signal();
                // Each write is an edge, so the count never has to be read.
                controlKernelSet(EPOLL_CTL_ADD, opened.fd(), EPOLLIN | EPOLLET);
                signal = opened;
            } catch (IOException e) {
                Log.once("eventfd", "a selector will wake up often until a descriptor is free: " + e.getMessage());
            }
        }
    }

    boolean hasSignal() {
        return signal != null;
    }

    /** Whether a thread that sleeps on the set could miss a wake-up, for lack of a descriptor. */
    boolean hasNoWakeupFd() {
        if (signal == null && memberCount > 0) {
            openSignal();
            return true;
        }
        return false;
    }

    synchronized void controlKernelSet(int operation, int fd, int events) {
        if (closed) {
            return;
        }
        int errno = RdmaSockEpoll.control(epfd, operation, fd, events);
        if (errno == EEXIST) {
            RdmaSockEpoll.control(epfd, EPOLL_CTL_MOD, fd, events);
        }
        kernelHasEvents = true;
    }

    /** Makes the set's descriptor readable. */
    synchronized void signal() {
        RdmaSockEpoll.Signal current = signal;
        try {
            if (current != null) {
                current.set();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The descriptor of the set's own signal, or {@link LinkWaits#NO_FD}. */
    int signalFd() {
        RdmaSockEpoll.Signal current = signal;
        return current == null ? LinkWaits.NO_FD : current.fd();
    }

    public void close() {
        synchronized (this) {
            // This comes first, since the descriptor's number is reused even if the rest throws.
            closed = true;
        }
        StackRoom.run(RELEASE, this);
    }

    private void release() {
        for (int fd = 0; fd < bySocketFd.limit(); fd++) {
            Registration member = bySocketFd.get(fd);
            if (member != null) {
                member.leave();
                remove(member);
            }
        }
        links.close();
        synchronized (this) {
            RdmaSockEpoll.Signal last = signal;
            signal = null;
            try {
                if (last != null) {
                    last.close();
                }
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
