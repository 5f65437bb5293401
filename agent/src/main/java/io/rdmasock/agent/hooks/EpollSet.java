package io.rdmasock.agent.hooks;

import static io.rdmasock.bindings.LibcConstants.EEXIST;
import static io.rdmasock.bindings.LibcConstants.EPOLLIN;
import static io.rdmasock.bindings.LibcConstants.EPOLLONESHOT;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_DEL;
import static io.rdmasock.bindings.LibcConstants.EPOLL_CTL_MOD;

import io.rdmasock.core.connection.Spinner;
import io.rdmasock.core.stats.Log;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockEpoll;
import sun.nio.ch.RdmaSockSocket;

/**
 * The overlay on one of the JDK's epoll sets: a selector's, an asynchronous channel group's or a virtual-thread
 * poller's. For a selected socket the kernel's set holds the TCP socket for its plain directions and the link's
 * descriptor for the others, so the set's own descriptor is readable whenever there is news, and can be nested.
 *
 * <p>Any thread may call this class; {@link EpollWait} is the waiting thread's part.
 */
final class EpollSet {
    final int epfd;
    final EpollWait waits;
    final Set<Registration> members = ConcurrentHashMap.newKeySet();
    final Map<Integer, Registration> byLinkFd = new ConcurrentHashMap<>();
    /** Set when the kernel's set has changed or the selector was woken, so that the next wait must ask the kernel. */
    volatile boolean kernelHasNews;

    /** A stack of the registrations that were woken and that the waiting thread has not taken yet. */
    private final AtomicReference<@Nullable Registration> woken = new AtomicReference<>();
    /** Whether the waiting thread may be asleep in the kernel, on this set or on one that holds it. */
    private final AtomicBoolean asleep = new AtomicBoolean(true);

    /** Taken before any connection's lock. */
    private final Object controlLock = new Object();
    /** By descriptor, the level-triggered events of sockets that are not diverted. Guarded by the control lock. */
    private byte[] plainEvents = new byte[0];

    /** Made when the first selected socket joins. Written under this object's lock, which is taken last. */
    private volatile RdmaSockEpoll.@Nullable Signal signal;

    private boolean closed;

    EpollSet(int epfd, Spinner spinner) {
        this.epfd = epfd;
        waits = new EpollWait(this, spinner);
    }

    /** Returns 0 or an errno. */
    int control(int operation, int fd, int events) {
        int wanted = operation == EPOLL_CTL_DEL ? 0 : events & ~EPOLLONESHOT;
        boolean oneShot = (events & EPOLLONESHOT) != 0;
        if (oneShot) {
            DivertedSocket socket = (DivertedSocket) RdmaSockSocket.withNumber(fd);
            return socket == null ? RdmaSockEpoll.control(epfd, operation, fd, events) : register(socket, wanted, true);
        }
        synchronized (controlLock) {
            DivertedSocket socket = (DivertedSocket) RdmaSockSocket.withNumber(fd);
            if (socket != null) {
                adopt(socket);
                return register(socket, wanted, false);
            }
            if (fd >= plainEvents.length) {
                plainEvents = Arrays.copyOf(plainEvents, 2 * fd + 1);
            }
            plainEvents[fd] = (byte) wanted;
            kernelHasNews = true;
            return RdmaSockEpoll.control(epfd, operation, fd, events);
        }
    }

    void adopt(DivertedSocket socket) {
        synchronized (controlLock) {
            int fd = socket.fd();
            int events = fd < plainEvents.length ? plainEvents[fd] : 0;
            if (events != 0) {
                plainEvents[fd] = 0;
                tellKernel(EPOLL_CTL_DEL, fd, 0);
                register(socket, events, false);
            }
        }
    }

    private int register(DivertedSocket socket, int events, boolean oneShot) {
        Registration registration = socket.registrations.in(this);
        if (registration == null && events != 0) {
            openSignal();
            registration = socket.registrations.join(this, socket, oneShot);
        }
        if (registration != null) {
            registration.setEvents(events, !registration.oneShot);
        }
        return 0;
    }

    private synchronized void openSignal() {
        if (signal == null && !closed) {
            try {
                RdmaSockEpoll.Signal opened = new RdmaSockEpoll.Signal();
                signal = opened;
                tellKernel(EPOLL_CTL_ADD, opened.fd(), EPOLLIN);
            } catch (IOException e) {
                Log.once("eventfd", "a selector will wake up often until a descriptor is free: " + e.getMessage());
            }
        }
    }

    boolean hasSignal() {
        return signal != null;
    }

    /** Whether a thread that sleeps on the set could miss a wake-up, for lack of a descriptor. */
    boolean isDeaf() {
        if (signal == null && !members.isEmpty()) {
            openSignal();
            return true;
        }
        return false;
    }

    synchronized void tellKernel(int operation, int fd, int events) {
        if (closed) {
            return;
        }
        int errno = RdmaSockEpoll.control(epfd, operation, fd, events);
        if (errno == EEXIST) {
            RdmaSockEpoll.control(epfd, EPOLL_CTL_MOD, fd, events);
        }
        kernelHasNews = true;
    }

    void wake(Registration registration) {
        if (!registration.listed.compareAndSet(false, true)) {
            return;
        }
        Registration top;
        do {
            top = woken.get();
            registration.nextWoken = top;
        } while (!woken.compareAndSet(top, registration));
        if (asleep.get() && asleep.compareAndSet(true, false)) {
            callBack();
        }
    }

    /** Makes the set's descriptor readable. */
    synchronized void callBack() {
        RdmaSockEpoll.Signal current = signal;
        try {
            if (current != null) {
                current.set();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns the top of the stack, and leaves it empty. */
    @Nullable
    Registration takeWoken() {
        return woken.get() == null ? null : woken.getAndSet(null);
    }

    /** Returns false if a registration was woken meanwhile, and the thread should stay up. */
    boolean fallAsleep() {
        asleep.set(true);
        return woken.get() == null;
    }

    void wakeUp() {
        if (asleep.get()) {
            asleep.set(false);
        }
    }

    /** Returns whether {@code fd} is the set's own signal, which it then resets. */
    boolean takeSignal(int fd) throws IOException {
        RdmaSockEpoll.Signal current = signal;
        if (current == null || current.fd() != fd) {
            return false;
        }
        current.reset();
        return true;
    }

    void close() {
        for (Registration member : members) {
            member.leave();
            member.closed();
        }
        synchronized (this) {
            closed = true;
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
