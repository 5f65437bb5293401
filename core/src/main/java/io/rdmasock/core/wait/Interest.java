package io.rdmasock.core.wait;

import static io.rdmasock.bindings.libc.LibcConstants.POLLERR;
import static io.rdmasock.bindings.libc.LibcConstants.POLLHUP;

import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.SharedNotifier;
import io.rdmasock.core.protocol.StreamFlags;
import org.jspecify.annotations.Nullable;

/**
 * A wish to know when a connection is readable or writable, held by a blocked thread or by an epoll set. It watches the
 * TCP socket for the directions that are on TCP, and the link for the others.
 *
 * <p>An interest is either awake or asleep. While it is awake, its owner polls it. While it is asleep, the link is kept
 * armed, and the thread that makes the connection ready wakes it. The connection's lock guards its state, and is held
 * when the protected methods are called. Only those that prepare for a link may allocate.
 */
public abstract class Interest implements Runnable {
    public static final int NO_FD = Notifier.NO_FD;

    private static final int ERROR_EVENTS = POLLERR | POLLHUP;

    private static final Step<Waitable.State, Interest> SET_EVENTS =
            (state, interest, events) -> interest.applyEvents(state, (int) events, false);
    private static final Step<Waitable.State, Interest> SET_EVENTS_AND_WAKE =
            (state, interest, events) -> interest.applyEvents(state, (int) events, true);
    private static final Step<Waitable.State, Interest> SLEEP = (state, interest, unused) -> interest.applySleep(state);
    private static final Step<Waitable.State, Interest> LINK_WOKE =
            (state, interest, unused) -> interest.applyLinkWake(state);
    private static final Step<Waitable.State, Interest> FILTER =
            (state, interest, events) -> interest.tcpEvents == 0 ? 0 : events & (interest.tcpEvents | ERROR_EVENTS);
    private static final Step<Waitable.State, Interest> DROP_REPORTED =
            (state, interest, events) -> interest.applyReported(state, (int) events);
    private static final Step<Waitable.State, Interest> LEAVE = (state, interest, unused) -> interest.applyLeave(state);

    final Waitable connection;

    /** Links the interests of an {@link InterestSet}. */
    volatile @Nullable Interest next;

    // Guarded by the WakeQueue that the owner uses, if any.
    boolean isQueued;

    /** Whether the interest is in that queue, or its owner is polling it. */
    boolean isListed;

    /** Also read without the lock, by {@link #poll}. */
    private volatile int events;

    /** Also read without the lock, by {@link #sleep}. On a sublink it stays set while the owner polls. */
    private volatile boolean asleep = true;

    private boolean joined;
    private int tcpEvents;
    private int linkFd = NO_FD;

    protected Interest(Waitable connection) {
        this.connection = connection;
    }

    /** Allocates what {@link #watchLink} will need for this descriptor. */
    protected void prepareForLink(int fd) {}

    /** The connection has, or is about to have, a sublink of this link. */
    protected void prepareForSharedLink(SharedNotifier link) {}

    /** The TCP socket is to be watched for these poll events, which may be none. */
    protected abstract void watchTcp(int pollEvents);

    /** An owner whose watch is edge-triggered has to hear again of the events that hold for the TCP socket. */
    protected void renewTcpEdge(int pollEvents) {}

    /** Descriptor {@code now} is to be watched for input in place of {@code before}. Either may be {@link #NO_FD}. */
    protected abstract void watchLink(int before, int now);

    /** The owner is to poll the interest. On a sublink, this is also called without the connection's lock. */
    protected abstract void wake();

    /** The application has closed the connection, and the interest has ended. */
    protected abstract void closed();

    /**
     * Sets the poll events to wait for.
     *
     * @param awake whether the owner is about to poll, so that the link need not be armed
     */
    public final void setEvents(int pollEvents, boolean awake) {
        connection.update(awake ? SET_EVENTS_AND_WAKE : SET_EVENTS, this, pollEvents);
    }

    final long applyEvents(Waitable.State state, int pollEvents, boolean awake) {
        if (!joined && !state.add(this)) {
            closed();
            return 0;
        }
        joined = true;
        events = pollEvents;
        follow(state.flags(), state.linkFd());
        if (sleepsOnLink(state.flags())) {
            if (awake) {
                wakeNow();
            } else {
                state.armLink();
            }
        }
        return 0;
    }

    /** Returns which of the events hold, leaving out those that the TCP socket reports. Rarely takes the lock. */
    public final int poll() {
        int wanted = events;
        return wanted == 0 ? 0 : connection.pollReady(wanted);
    }

    /** Whether polling could find anything. */
    public final boolean isWorthPolling() {
        int flags = connection.flags();
        return (flags & StreamFlags.LINKED) != 0 && needsLink(flags);
    }

    /** A sublink wakes its interests at no cost to the peer, so they need not be polled while they are not ready. */
    public final boolean isOnSublink() {
        return connection.sharedLink() != null;
    }

    /** Stands in for the descriptor that a sublink lacks. Needs no lock. */
    @Override
    public final void run() {
        if ((events & StreamFlags.READY) != 0) {
            wake();
        }
    }

    /** Puts the interest to sleep, unless it is ready. Returns true also if it has been woken again already. */
    public final boolean sleep() {
        // With thousands of connections, the lock and the stream's state would be cache misses.
        if (asleep && connection.armSublink()) {
            return (connection.flags() & events) == 0;
        }
        return connection.update(SLEEP, this, 0) != 0;
    }

    private long applySleep(Waitable.State state) {
        if ((state.flags() & events) != 0) {
            return 0;
        }
        asleep = true;
        if (needsLink(state.flags())) {
            state.armLink();
        }
        return 1;
    }

    /** To be called when the link's descriptor was seen readable. */
    public final void linkWoke() {
        connection.update(LINK_WOKE, this, 0);
    }

    private long applyLinkWake(Waitable.State state) {
        if ((events & StreamFlags.READY) == 0) {
            // The wake-up is for somebody else, so this owner stops watching the descriptor.
            follow(state.flags(), NO_FD);
        } else {
            state.onLinkWake();
        }
        return 0;
    }

    /** Returns those of the TCP socket's poll events that are the application's, and not meant for the agent. */
    public final int applicationEvents(int kernelEvents) {
        return (int) connection.update(FILTER, this, kernelEvents);
    }

    /** For a one-shot or edge-triggered wait: drops the events that were just reported, and renews the wait for any others. */
    public final void dropReported(int reported) {
        connection.update(DROP_REPORTED, this, reported);
    }

    private long applyReported(Waitable.State state, int reported) {
        events = (reported & ERROR_EVENTS) != 0 ? 0 : events & ~reported;
        tcpEvents = events & StreamFlags.plainEvents(state.flags());
        if (joined) {
            watchTcp(tcpEvents);
        }
        return 0;
    }

    /** Stops watching. */
    public final void leave() {
        connection.update(LEAVE, this, 0);
    }

    final long applyLeave(Waitable.State state) {
        end();
        state.remove(this);
        return 0;
    }

    final void end() {
        events = 0;
        follow(0, NO_FD);
        joined = false;
        asleep = true;
    }

    final boolean sleepsOnLink(int flags) {
        return asleep && needsLink(flags);
    }

    private boolean needsLink(int flags) {
        return (events & StreamFlags.READY & ~StreamFlags.plainEvents(flags)) != 0;
    }

    /**
     * Follows a change of the connection's flags or link. Each field changes after the call that it stands for, so
     * that a call which threw is made again when the connection is reset.
     */
    final void follow(int flags, int currentLinkFd) {
        int plain = events & StreamFlags.plainEvents(flags);
        if (plain != tcpEvents) {
            watchTcp(plain);
            tcpEvents = plain;
        }
        // The descriptor stays watched while the events come and go, as they do several times a request.
        int fd = linkFd == NO_FD && !needsLink(flags) ? NO_FD : currentLinkFd;
        if (fd != linkFd) {
            watchLink(linkFd, fd);
            linkFd = fd;
        }
        wakeIfReady(flags);
    }

    final void renewTcpEdge() {
        renewTcpEdge(tcpEvents);
    }

    final void wakeIfReady(int flags) {
        if (asleep && (flags & events) != 0) {
            wakeNow();
        }
    }

    private void wakeNow() {
        wake();
        asleep = isOnSublink();
    }
}
