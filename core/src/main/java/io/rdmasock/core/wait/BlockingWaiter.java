package io.rdmasock.core.wait;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.protocol.StreamFlags;
import org.jspecify.annotations.Nullable;

/**
 * Waits on behalf of the one thread that reads a connection, or the one that writes it, while the kernel alone does not
 * know when that can go on. It needs no descriptor.
 */
public final class BlockingWaiter extends Interest {
    private static final Step<Waitable.State, BlockingWaiter> BEGIN_SLEEP =
            (state, waiter, unused) -> waiter.beginSleep(state);

    // Owned by the waiting thread.
    private final AdaptiveSpin spin;
    private @Nullable LinkStream armed;
    private boolean hasSpunInVain;

    private final Sleeper sleeper;

    /** @param event POLLIN or POLLOUT */
    public BlockingWaiter(Waitable connection, int event, AdaptiveSpin spin) {
        super(connection);
        this.spin = spin;
        sleeper = new Sleeper(event);
        bell = SLEEPER;
    }

    /**
     * Spins if the direction is on a link. A negative time-out means none.
     *
     * @return what is left of the time-out, or 0 if the caller should try its read or write again now
     */
    public long spin(long timeoutMillis) {
        return spin(timeoutMillis, null);
    }

    /**
     * Spins for a virtual thread that the JDK is about to park. Returns whether it should try its read or write again
     * instead. After a spin that has used some of a time-out it should too, so that the JDK works out what is left.
     */
    public boolean spinBeforePark(long timeoutMillis) {
        Carriers carriers = spin.room.carriers;
        long left =
                hasSpunInVain || !isOnLink() || !carriers.haveRoom() ? timeoutMillis : spin(timeoutMillis, carriers);
        hasSpunInVain = left != 0 && left != timeoutMillis;
        LinkStream link = connection.link();
        if (left == timeoutMillis && link != null) {
            link.link.waits.endSpins();
        }
        return left != timeoutMillis;
    }

    @NotInlined
    private long spin(long timeoutMillis, @Nullable Carriers carriers) {
        LinkStream link = connection.link();
        if (timeoutMillis == 0 || link == null || !isOnLink()) {
            return timeoutMillis;
        }
        if (!spin.begin(timeoutMillis, sleeper.event == POLLIN ? link.link.roundTripNanos() : 0)) {
            return timeoutMillis;
        }
        link.link.waits.beginSpin();
        do {
            link.link.waits.poll();
            if (connection.pollReady(sleeper.event) != 0 || !isOnLink()) {
                spin.succeeded();
                return 0;
            }
            if ((connection.flags() & StreamFlags.EXPECTS_TCP) != 0) {
                spin.pollWasSlow();
            }
            // A poll of a device is pause enough.
            if (link.sharesMemory) {
                Thread.onSpinWait();
            }
        } while ((carriers == null || carriers.haveRoom()) && spin.pause());
        return spin.millisLeftOf(timeoutMillis);
    }

    private boolean isOnLink() {
        int flags = connection.flags();
        return (flags & StreamFlags.LINKED) != 0 && !StreamFlags.isKernels(flags, sleeper.event);
    }

    /** Sleeps until the event may hold, or is the kernel's to report. It can return early, which the JDK's callers allow. */
    @NotInlined
    public void sleep(long timeoutMillis) {
        try {
            if (connection.update(BEGIN_SLEEP, this, 0) != 0) {
                block(armed, timeoutMillis);
            }
        } finally {
            sleeper.end();
            leave();
        }
    }

    private void block(@Nullable LinkStream link, long timeoutMillis) {
        if (link == null) {
            sleeper.park(timeoutMillis);
        } else {
            link.link.waits.sleep(sleeper, link, timeoutMillis);
        }
    }

    /** Returns 0 if there is no need to sleep. */
    private long beginSleep(Waitable.State state) {
        sleeper.reset();
        applyEvents(state, sleeper.event, false);
        armed = state.link();
        sleeper.begin(armed);
        int flags = state.flags();
        return sleeper.isWoken() || (flags & sleeper.event) != 0 || StreamFlags.isKernels(flags, sleeper.event) ? 0 : 1;
    }

    @Override
    protected int prepareForLink(Link link) {
        return SLEEPER;
    }

    @Override
    protected void watchTcp(int pollEvents) {
        wake();
    }

    @Override
    protected void linkChanged() {
        wake();
    }

    @Override
    protected void wake() {
        sleeper.wake();
    }

    @Override
    protected void closed() {
        wake();
    }
}
