package io.rdmasock.core.link.simulation;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkWaits;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.link.driver.LinkDriver;
import java.util.function.Consumer;

/**
 * One end of a real {@link Link}, with what its driver and reactor would do. It touches the link only when a wake-up or
 * a timer says so.
 */
public abstract class SimulatedLink implements LinkWaits {
    public static final long REVIEW_NANOS = LinkDriver.REVIEW_NANOS;
    public static final int REVIEWS_UNTIL_STALL = 12;

    /** Who waits for a stream. */
    public enum Waiter {
        THREAD,
        EPOLL_SET,
        REACTOR
    }

    public SimulatedLink peer;

    /** Gets each stream that the connector has opened. */
    public Consumer<LinkStream> acceptor = LinkStream::close;

    /** Whether the process is stopped, so that its reactor does nothing. */
    public boolean isPaused;

    final SimulatedEnvironment environment;
    private boolean needsService = true;
    private boolean isRetired;
    private boolean isClosed;
    private boolean hasToldStreams;
    private long reviewAt;

    SimulatedLink(SimulatedEnvironment environment) {
        this.environment = environment;
    }

    public abstract Link link();

    /** Carries one request, completion or bell. Returns whether there was one. */
    public abstract boolean deliver();

    /** Has the action run once, when the stream may have the event. The caller polls afterwards. */
    public abstract void await(LinkStream stream, int event, Waiter waiter, Runnable wake);

    /** Whether every wake-up that this end is owed has come. */
    public abstract boolean owesNoWakeUp();

    /** Does the worst that can happen to the link while both processes live. */
    public abstract void breakDown(boolean failsHere, boolean failsAtPeer);

    abstract boolean isWoken();

    abstract void look();

    abstract void closeChannel(boolean isKilled);

    /** Returns whether a timer of the transport's was due. */
    boolean tick() {
        return false;
    }

    public final boolean isClosed() {
        return isClosed;
    }

    public final boolean takesStreams() {
        return !isRetired && !isClosed && link().hasRoom();
    }

    /** Has the link end with its last stream. */
    public final void retire() {
        isRetired = true;
        needsService = true;
    }

    public final void kill() {
        if (!isClosed) {
            isClosed = true;
            closeChannel(true);
        }
    }

    /** Does what the reactor would. Returns whether there was cause to. */
    public final boolean serve() {
        if (isClosed || isPaused) {
            return false;
        }
        try {
            return tryServe();
        } catch (InjectedError error) {
            needsService = true;
            return true;
        }
    }

    private boolean tryServe() {
        Link link = link();
        boolean isReviewDue = environment.now >= reviewAt;
        if (link.failure() == null && (isReviewDue || isWoken())) {
            look();
        } else if (!isReviewDue && !needsService) {
            return tick();
        }
        if (isReviewDue) {
            reviewAt = environment.now + REVIEW_NANOS;
            if (link.failure() == null) {
                link.review(REVIEWS_UNTIL_STALL);
            } else {
                link.notifyStreams();
            }
        }
        needsService = false;
        for (LinkStream stream = link.accept(); stream != null; stream = link.accept()) {
            acceptor.accept(stream);
        }
        if (isRetired && link.openStreams() == 0 && link.failure() == null) {
            link.fail(FallbackCause.of(Reason.IDLE));
        }
        if (link.failure() != null) {
            end();
        }
        return true;
    }

    private void end() {
        if (!hasToldStreams) {
            link().notifyStreams();
            hasToldStreams = true;
        }
        if (link().openStreams() == 0) {
            isClosed = true;
            closeChannel(false);
        }
    }

    @Override
    public final void needsService() {
        needsService = true;
    }

    @Override
    public final void lastStreamClosed() {
        needsService |= isRetired || link().failure() != null;
    }

    @Override
    public final void addWatcher(Watcher watcher) {
        throw new UnsupportedOperationException();
    }

    @Override
    public final void poll() {
        throw new UnsupportedOperationException();
    }

    @Override
    public final void sleep(Sleeper sleeper, LinkStream stream, long timeoutMillis) {
        throw new UnsupportedOperationException();
    }

    @Override
    public final void wake(Sleeper sleeper, LinkStream stream) {
        throw new UnsupportedOperationException();
    }
}
