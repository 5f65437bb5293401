package io.rdmasock.core.wait;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.SharedNotifier;
import io.rdmasock.core.protocol.StreamFlags;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Waits on behalf of the one thread that reads a connection, or the one that writes it. */
public final class BlockingWaiter extends Interest {
    // The entries of the poll set.
    private static final int TCP = 0;
    private static final int LINK = 1;
    private static final int WAKER = 2;

    /** A thread that can't have a {@link Waker} looks again this often. */
    private static final long NO_WAKER_POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final Step<Waitable.State, BlockingWaiter> BEGIN_SLEEP =
            (state, waiter, unused) -> waiter.beginSleep(state);
    private static final Step<Waitable.State, BlockingWaiter> END_SLEEP =
            (state, waiter, linkWoke) -> waiter.endSleep(state, linkWoke != 0);

    private final int tcpFd;
    private final int event;

    // Owned by the waiting thread.
    private final AdaptiveSpin spin;
    private @Nullable Waker borrowed;

    // Guarded by the connection's lock.
    private int tcpEvents;
    private int linkFd = NO_FD;
    private long sublinkWakeUps;

    // A sublink wakes the thread without the connection's lock.
    private volatile boolean wasWoken;
    private volatile @Nullable Thread parked;

    /** Guarded by this. */
    private @Nullable Waker sleepsOn;

    /** @param event POLLIN or POLLOUT */
    public BlockingWaiter(Waitable connection, int tcpFd, int event, AdaptiveSpin spin) {
        super(connection);
        this.tcpFd = tcpFd;
        this.event = event;
        this.spin = spin;
    }

    /**
     * Spins if the direction is on a link. A negative time-out means none.
     *
     * @return what is left of the time-out, or 0 if the caller should try its read or write again now
     */
    public long spin(long timeoutMillis) {
        if (timeoutMillis == 0 || !isOnLink() || !spin.begin(timeoutMillis)) {
            return timeoutMillis;
        }
        do {
            if (connection.pollReady(event) != 0 || !isOnLink()) {
                spin.succeeded();
                return 0;
            }
            Thread.onSpinWait();
        } while (spin.pause());
        return spin.millisLeftOf(timeoutMillis);
    }

    /** How often the thread was woken on a sublink since the last call. Needs the connection's lock. */
    public long takeSublinkWakeUps() {
        long count = sublinkWakeUps;
        sublinkWakeUps = 0;
        return count;
    }

    private boolean isOnLink() {
        int flags = connection.flags();
        return (flags & StreamFlags.LINKED) != 0 && (StreamFlags.plainEvents(flags) & event) == 0;
    }

    /** Sleeps until the event may hold. It can return early, which the JDK's callers allow. */
    @NotInlined
    public void sleep(long timeoutMillis) {
        SharedNotifier shared = isOnLink() ? connection.sharedLink() : null;
        // On a sublink there is no descriptor to watch. But a Socket's read has to go on sleeping after an interrupt.
        boolean parks = shared != null && !Thread.currentThread().isInterrupted();
        Waker waker = parks ? null : Waker.take();
        if (waker == null && !parks) {
            LockSupport.parkNanos(NO_WAKER_POLL_NANOS);
            return;
        }
        borrowed = waker;
        boolean linkWoke = false;
        try {
            if (connection.update(BEGIN_SLEEP, this, 0) != 0) {
                linkWoke = shared == null ? block(waker, timeoutMillis) : blockOn(shared, waker, timeoutMillis);
            }
        } finally {
            connection.update(END_SLEEP, this, linkWoke ? 1 : 0);
            borrowed = null;
            if (waker != null) {
                waker.giveBack();
            }
        }
    }

    private boolean blockOn(SharedNotifier shared, @Nullable Waker waker, long timeoutMillis) {
        try {
            shared.beginSleep();
            return block(waker, timeoutMillis);
        } finally {
            shared.endSleep();
        }
    }

    /** Returns whether the link's descriptor is readable. */
    private boolean block(@Nullable Waker waker, long timeoutMillis) {
        if (waker != null) {
            waker.set.await((int) Math.min(timeoutMillis, Integer.MAX_VALUE));
            return waker.set.ready(LINK) != 0;
        }
        FutexTable.park(timeoutMillis);
        return false;
    }

    /** Returns 0 if there is no need to sleep. */
    private long beginSleep(Waitable.State state) {
        Waker waker = borrowed;
        wasWoken = false;
        applyEvents(state, event, false);
        if (waker != null) {
            waker.set.set(TCP, tcpFd, tcpEvents);
            waker.set.set(LINK, linkFd, POLLIN);
            waker.set.set(WAKER, waker.fd(), POLLIN);
            setSleepsOn(waker);
        } else if (tcpEvents == 0 && linkFd == NO_FD) {
            parked = Thread.currentThread();
        } else {
            return 0;
        }
        return wasWoken || (state.flags() & event) != 0 ? 0 : 1;
    }

    private long endSleep(Waitable.State state, boolean linkWoke) {
        sublinkWakeUps += parked != null && wasWoken ? 1 : 0;
        parked = null;
        if (borrowed != null) {
            setSleepsOn(null);
        }
        applyLeave(state);
        if (linkWoke) {
            state.onLinkWake();
        }
        return 0;
    }

    private synchronized void setSleepsOn(@Nullable Waker waker) {
        sleepsOn = waker;
    }

    @Override
    protected void watchTcp(int pollEvents) {
        tcpEvents = pollEvents;
        signal();
    }

    @Override
    protected void watchLink(int before, int now) {
        linkFd = now;
        signal();
    }

    @Override
    protected void wake() {
        wasWoken = true;
        signal();
    }

    @Override
    protected void closed() {
        wake();
    }

    private void signal() {
        Thread thread = parked;
        if (thread != null) {
            LockSupport.unpark(thread);
            return;
        }
        synchronized (this) {
            if (sleepsOn != null) {
                sleepsOn.signal();
            }
        }
    }
}
