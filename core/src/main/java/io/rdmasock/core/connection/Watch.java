package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.POLLERR;
import static io.rdmasock.bindings.LibcConstants.POLLHUP;

import io.rdmasock.core.link.Link;
import io.rdmasock.core.stream.Signals;
import org.jspecify.annotations.Nullable;

/**
 * A party that waits until a connection is readable or writable: a blocked thread, or an epoll set. It watches the TCP
 * socket for the directions that are plain, and the link for the others.
 *
 * <p>A watch is either awake, and its owner polls it, or asleep. For one that is asleep the link is kept armed, and
 * whichever thread makes the connection ready wakes it. The connection's lock guards all of that, and is held for the
 * abstract methods.
 */
public abstract class Watch {
    public static final int NO_FD = -1;

    private static final int TROUBLE = POLLERR | POLLHUP;

    private final Connection connection;

    /** Also read without the lock, by {@link #poll}. */
    private volatile int events;

    private boolean asleep = true;
    private boolean joined;
    private int tcpEvents;
    private int linkFd = NO_FD;

    protected Watch(Connection connection) {
        this.connection = connection;
    }

    /** The TCP socket is to be watched for these poll events, which may be none. */
    protected abstract void watchTcp(int pollEvents);

    /** One descriptor, still open, is no longer to be watched for input, and another is; either may be none. */
    protected abstract void watchLink(int before, int now);

    /** The watch was asleep, and now its owner is to poll it. */
    protected abstract void wake();

    /** The application has closed the connection, and the watch is over. */
    protected abstract void closed();

    /**
     * Sets the poll events to wait for.
     *
     * @param awake whether the owner is about to poll, so that it should be woken in any case
     */
    public final void setEvents(int pollEvents, boolean awake) {
        connection.lock();
        try {
            if (!joined && !connection.add(this)) {
                closed();
                return;
            }
            joined = true;
            events = pollEvents;
            follow(connection.signals(), connection.link());
            if (asleep && needsLink(connection.signals())) {
                if (awake) {
                    asleep = false;
                    wake();
                } else {
                    connection.armLink();
                }
            }
        } finally {
            connection.unlock();
        }
    }

    /** Returns which of the events hold, as far as they are not for the TCP socket to say. Rarely takes the lock. */
    public final int poll() {
        int wanted = events;
        return wanted == 0 ? 0 : connection.pollReady(wanted);
    }

    /** Whether polling could find anything. */
    public final boolean isWorthPolling() {
        return connection.link() != null && needsLink(connection.signals());
    }

    /** Puts the watch to sleep, unless it is ready. Returns whether it sleeps, or has been woken again already. */
    public final boolean sleep() {
        connection.lock();
        try {
            if ((connection.signals() & events) != 0) {
                return false;
            }
            asleep = true;
            if (needsLink(connection.signals())) {
                connection.armLink();
            }
            return true;
        } finally {
            connection.unlock();
        }
    }

    /** To be called when the link's descriptor was seen readable. */
    public final void linkWoke() {
        connection.lock();
        try {
            if (events == 0) {
                // The wake-up is somebody else's, and a set that has lost interest need not see the next.
                follow(connection.signals(), null);
            } else {
                connection.onLinkWake();
            }
        } finally {
            connection.unlock();
        }
    }

    /** Returns those of the TCP socket's poll events that are the application's, and not meant for the agent. */
    public final int confirm(int kernelEvents) {
        connection.lock();
        try {
            return tcpEvents == 0 ? 0 : kernelEvents & (tcpEvents | TROUBLE);
        } finally {
            connection.unlock();
        }
    }

    /** For a one-shot wait: drops the events that were just reported, and renews the wait for any others. */
    public final void spend(int reported) {
        connection.lock();
        try {
            events = (reported & TROUBLE) != 0 ? 0 : events & ~reported;
            tcpEvents = events & Signals.plainEvents(connection.signals());
            if (joined) {
                watchTcp(tcpEvents);
            }
        } finally {
            connection.unlock();
        }
    }

    /** Stops watching. */
    public final void leave() {
        connection.lock();
        try {
            connection.remove(this);
            end();
        } finally {
            connection.unlock();
        }
    }

    final void end() {
        events = 0;
        follow(0, null);
        joined = false;
        asleep = true;
    }

    final boolean sleepsOnLink(int signals) {
        return asleep && needsLink(signals);
    }

    private boolean needsLink(int signals) {
        return (events & ~Signals.plainEvents(signals)) != 0;
    }

    /** Follows a change of the connection's signals or link. */
    final void follow(int signals, @Nullable Link link) {
        int plain = events & Signals.plainEvents(signals);
        if (plain != tcpEvents) {
            tcpEvents = plain;
            watchTcp(plain);
        }
        // The descriptor stays watched while the events come and go, as they do several times a request.
        int fd = link == null || (linkFd == NO_FD && !needsLink(signals)) ? NO_FD : link.wakeFd();
        if (fd != linkFd) {
            int before = linkFd;
            linkFd = fd;
            watchLink(before, fd);
        }
        wakeIfReady(signals);
    }

    final void wakeIfReady(int signals) {
        if (asleep && (signals & events) != 0) {
            asleep = false;
            wake();
        }
    }
}
