package io.rdmasock.core.wait;

import static io.rdmasock.bindings.libc.LibcConstants.POLLERR;
import static io.rdmasock.bindings.libc.LibcConstants.POLLHUP;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.protocol.StreamFlags;
import org.jspecify.annotations.Nullable;

/**
 * A wish to know when a connection is readable or writable, held by a blocked thread or by an epoll set. It watches the
 * TCP socket for the directions that are on TCP, and the link for the others.
 *
 * <p>An interest is either awake or asleep. While it is awake, its owner polls it. While it is asleep, the link is kept
 * armed, and the thread that makes the connection ready wakes it. The connection's lock guards its state, and is held
 * when the protected methods are called. Only {@link #prepareForLink} may allocate.
 */
public abstract class Interest implements Runnable {
    /** In place of a bell, for a thread that blocks. */
    static final int SLEEPER = -2;

    private static final int ERROR_EVENTS = POLLERR | POLLHUP;

    private static final Step<Waitable.State, Interest> SET_EVENTS =
            (state, interest, events) -> interest.applyEvents(state, (int) events, false);
    private static final Step<Waitable.State, Interest> SET_EVENTS_AND_WAKE =
            (state, interest, events) -> interest.applyEvents(state, (int) events, true);
    private static final Step<Waitable.State, Interest> SLEEP = (state, interest, unused) -> interest.applySleep(state);
    private static final Step<Waitable.State, Interest> FILTER =
            (state, interest, events) -> interest.tcpEvents == 0 ? 0 : events & (interest.tcpEvents | ERROR_EVENTS);
    private static final Step<Waitable.State, Interest> DROP_REPORTED =
            (state, interest, events) -> interest.applyReported(state, (int) events);
    private static final Step<Waitable.State, Interest> LEAVE = (state, interest, unused) -> interest.applyLeave(state);

    final Waitable connection;

    /** Links the interests of an {@link InterestSet}. */
    volatile @Nullable Interest next;

    /** How the link wakes the owner; see {@link LinkStream#arm}. */
    int bell = LinkStream.REACTOR;

    // Guarded by the WakeQueue that the owner uses, if any.
    boolean isQueued;

    /** Whether the interest is in that queue, or its owner is polling it. */
    boolean isListed;

    /** Also read without the lock, by {@link #poll}. */
    private volatile int events;

    private boolean asleep = true;
    private boolean joined;
    private int tcpEvents;

    protected Interest(Waitable connection) {
        this.connection = connection;
    }

    /** The connection has, or is about to have, a stream on this link. Returns the owner's bell there. */
    protected abstract int prepareForLink(Link link);

    /** The TCP socket is to be watched for these poll events, which may be none. */
    protected abstract void watchTcp(int pollEvents);

    /** An owner whose watch is edge-triggered has to hear again of the events that hold for the TCP socket. */
    protected void renewTcpEdge(int pollEvents) {}

    /** The connection's end on a link is about to be closed, or a new one is attached. */
    protected void linkChanged() {}

    /** The owner is to poll the interest. This is also called without the connection's lock. */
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

    @NotInlined
    final long applyEvents(Waitable.State state, int pollEvents, boolean awake) {
        if (!joined && !state.add(this)) {
            closed();
            return 0;
        }
        joined = true;
        events = pollEvents;

        follow(state.flags());
        if (sleepsFor(state.flags()) != 0) {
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
        return (flags & StreamFlags.LINKED) != 0 && eventsOfLink(flags) != 0;
    }

    /** What the link runs to wake the interest. Needs no lock. */
    @Override
    public final void run() {
        if ((events & StreamFlags.READY) != 0) {
            wake();
        }
    }

    /** Puts the interest to sleep, unless it is ready. Returns true also if it has been woken again already. */
    public final boolean sleep() {
        return connection.update(SLEEP, this, 0) != 0;
    }

    @NotInlined
    private long applySleep(Waitable.State state) {
        if ((state.flags() & events) != 0) {
            return 0;
        }
        asleep = true;
        if (eventsOfLink(state.flags()) != 0) {
            state.armLink();
        }
        return 1;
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

    @NotInlined
    final long applyLeave(Waitable.State state) {
        end();
        state.remove(this);
        return 0;
    }

    final void end() {
        events = 0;
        follow(0);
        joined = false;
        asleep = true;
    }

    /** The events for which the link has to wake the interest. */
    final int sleepsFor(int flags) {
        return asleep ? eventsOfLink(flags) : 0;
    }

    private int eventsOfLink(int flags) {
        return events & StreamFlags.READY & ~StreamFlags.plainEvents(flags);
    }

    /**
     * Follows a change of the connection's flags. Each field changes after the call that it stands for, so that a call
     * which threw is made again when the connection is reset.
     */
    final void follow(int flags) {
        int plain = events & StreamFlags.plainEvents(flags);
        if (plain != tcpEvents) {
            watchTcp(plain);
            tcpEvents = plain;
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
        asleep = false;
    }
}
