package io.rdmasock.core.link.driver;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkWaits;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.protocol.StreamConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Has the reactor serve a {@link Link}, and closes its channel once it has ended and its last stream has closed. Until
 * then the streams can still read what arrived.
 */
public abstract class LinkDriver implements LinkWaits {
    public static final long REVIEW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** One end's part in the joins. Its methods run on the reactor. */
    public interface Owner {
        /** The stream is the owner's to close. Throws nothing. */
        default void accepted(LinkStream stream) {
            stream.close();
        }

        /** Called four times a second. */
        void review();

        /** The link takes no more streams. Can come twice after an error. */
        default void ended(FallbackCause why) {}
    }

    protected final Reactor reactor;

    private final Timer serviceTimer = new Timer(this::serve);
    private final Timer reviewTimer = new Timer(this::review);

    // Guarded by this.
    private final List<Watching> watches = new ArrayList<>();
    private boolean hasEnded;

    /** Set once the link is to end with its last stream. */
    private volatile @Nullable FallbackCause retiredFor;

    // Owned by the reactor.
    private @Nullable Owner owner;
    private @Nullable Runnable onClosed;
    private long stallNanos;
    private long idleNanos;
    private long usedAt = Clock.now();
    private boolean hasToldStreams;

    /** An epoll set's watch. */
    protected abstract class Watching implements Watch {
        protected final Watcher watcher;

        protected Watching(Watcher watcher) {
            this.watcher = watcher;
        }

        /** The watch is over. Called under the driver's monitor. */
        protected void release() {}

        @Override
        public final Link link() {
            return LinkDriver.this.link();
        }

        @Override
        public final void cancel() {
            synchronized (LinkDriver.this) {
                if (watches.contains(this)) {
                    watcher.unwatch(this);
                    release();
                    watches.remove(this);
                }
            }
        }
    }

    protected LinkDriver(Reactor reactor) {
        this.reactor = reactor;
    }

    public abstract Link link();

    /** Returns null if the link can serve no further set. Called under the monitor. */
    protected abstract @Nullable Watching newWatch(Watcher watcher);

    /** A new watch is in its set. Called under the monitor. */
    protected void watchAdded(Watching watch) {}

    /** The link has had no stream for a while. For the reactor, which alone adds streams. */
    protected void rest() {}

    /** Has the reactor watch the channel. Allocates nothing. */
    protected abstract void startWatching();

    protected abstract void stopWatching();

    /** Looks at the channel as if it had woken the reactor, which makes up for a wake-up that an error has lost. */
    protected abstract void look();

    /** Returns false if it has to be called again shortly. */
    protected abstract boolean closeChannel();

    /** From here on this object closes the channel, and then runs the action. For the reactor. Allocates nothing. */
    public final void start(Owner linksOwner, StreamConfig config, Runnable closed) {
        owner = linksOwner;
        onClosed = closed;
        stallNanos = config.stallNanos();
        // The listener waits longer, so that it does not close a link that the connector is about to use.
        idleNanos = Math.max(REVIEW_NANOS, config.idleNanos()) * (link().terms.isConnector() ? 1 : 2);
        reactor.schedule(reviewTimer, 0);
        startWatching();
    }

    /** Has the link end as soon as it has no stream. For any thread. */
    public final void retire(FallbackCause why) {
        retiredFor = why;
        lastStreamClosed();
    }

    public final boolean isRetired() {
        return retiredFor != null || link().failure() != null;
    }

    @Override
    public final void needsService() {
        reactor.schedule(serviceTimer, 0);
    }

    @Override
    public void lastStreamClosed() {
        if (isRetired()) {
            needsService();
        }
    }

    private void review() {
        long now = Clock.now();
        reactor.schedule(reviewTimer, now + REVIEW_NANOS);
        Link link = link();
        if (link.failure() == null) {
            look();
            link.review(stallNanos / REVIEW_NANOS);
            requireNonNull(owner).review();
        } else {
            // A stream may have been on its way to its connection when the link failed.
            link.notifyStreams();
        }
        if (link.openStreams() > 0) {
            usedAt = now;
        } else if (now - usedAt >= idleNanos) {
            retiredFor = FallbackCause.of(Reason.IDLE);
        } else if (now - usedAt >= REST_NANOS) {
            rest();
        }
        serve();
    }

    /** For the reactor. */
    protected void serve() {
        Link link = link();
        for (LinkStream stream = link.accept(); stream != null; stream = link.accept()) {
            usedAt = Clock.now();
            requireNonNull(owner).accepted(stream);
        }
        FallbackCause retired = retiredFor;
        if (retired != null && link.openStreams() == 0 && link.failure() == null) {
            link.fail(retired);
        }
        FallbackCause failure = link.failure();
        if (failure != null) {
            end(failure);
        }
    }

    protected final synchronized void cancelWatches() {
        while (!watches.isEmpty()) {
            watches.get(0).cancel();
        }
    }

    private void end(FallbackCause why) {
        synchronized (this) {
            cancelWatches();
            if (!hasEnded) {
                stopWatching();
                hasEnded = true;
            }
        }
        if (!hasToldStreams) {
            requireNonNull(owner).ended(why);
            link().notifyStreams();
            hasToldStreams = true;
        }
        if (link().openStreams() > 0) {
            return;
        }
        if (closeChannel()) {
            reactor.cancel(reviewTimer);
            requireNonNull(onClosed).run();
        } else {
            reactor.schedule(serviceTimer, Clock.now() + TimeUnit.MILLISECONDS.toNanos(1));
        }
    }

    /** Called under the monitor. */
    protected final boolean hasEnded() {
        return hasEnded;
    }

    @Override
    public final synchronized void addWatcher(Watcher watcher) {
        Watching watch = hasEnded ? null : newWatch(watcher);
        if (watch != null) {
            watches.add(watch);
            watcher.watch(watch);
            watchAdded(watch);
        }
    }
}
