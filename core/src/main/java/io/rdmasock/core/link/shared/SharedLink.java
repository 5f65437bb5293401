package io.rdmasock.core.link.shared;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLLEXCLUSIVE;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLIN;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.protocol.Environment;
import io.rdmasock.core.protocol.Multiplexer;
import io.rdmasock.core.protocol.StreamConfig;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Keeps a {@link Multiplexer}'s link polled, and closes it in the end.
 *
 * <p>Whichever thread polls the link takes the frames of all its sublinks. At any time, either the link is armed or the
 * reactor polls it every millisecond. It does the latter while the application's threads poll, which spares the peer a
 * system call for each frame. A thread that goes to sleep arms the link all the same.
 *
 * <p>Epoll sets watch the descriptor exclusively, and the reactor's comes last. So the kernel wakes one sleeping
 * selector, and the reactor only if there is none.
 */
public final class SharedLink implements Multiplexer.Holder {
    private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    public static final long REVIEW_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** The peer may acknowledge only at its own next review. */
    private static final int MIN_STALL_REVIEWS = 2;

    /** A wake-up of the link costs little if there is only one for this many frames. */
    private static final int FRAMES_PER_CHEAP_WAKE_UP = 4;

    private static final AtomicLong NUMBERS = new AtomicLong();

    /** One end's part in the joins. Its methods run on the reactor. */
    public interface Owner {
        void onHandshake(Multiplexer.Handshake handshake);

        /** Called a few times a second. */
        default void review() {}

        /** The link has been closed. Can come twice after an error. */
        void ended(FallbackCause why);
    }

    public final Multiplexer multiplexer;
    public final Link link;

    private final long number = NUMBERS.incrementAndGet();
    private final int fd;
    private final Reactor reactor;
    private final long stallNanos;

    /** How long the link stays open without sublinks. */
    private final long idleNanos;

    private final Owner owner;
    private final Runnable onReadable = this::onReactorWake;
    private final Timer serviceTimer = new Timer(this::serve);
    private final Timer pollTimer = new Timer(this::onPollTimer);
    private final Timer reviewTimer = new Timer(this::review);

    private final AtomicInteger sleepers = new AtomicInteger();

    /** Written by the reactor. */
    private volatile boolean isPolledByTimer;

    // Guarded by this.
    private final List<Watcher> watchers = new ArrayList<>();
    private boolean isClosed;

    // Owned by the reactor.
    private int arrivedAtLastLook;
    private long linkWakeUpsAtReview;
    private long deliveredAtReview;
    private boolean relaysWakeUps;
    private long usedAt = Clock.now();

    public SharedLink(
            Link link,
            boolean isConnector,
            Environment environment,
            Reactor reactor,
            StreamConfig config,
            Owner owner) {
        this.link = link;
        this.reactor = reactor;
        stallNanos = config.stallNanos();
        // The listener waits longer, so that it does not close a link that the connector is about to use.
        idleNanos = isConnector ? config.idleNanos() : 2 * config.idleNanos();
        this.owner = owner;
        fd = link.notifier().fd();
        environment.prepare();
        reactor.reserve(fd);
        multiplexer = new Multiplexer(link, isConnector, environment, this);
        link.notifier().onFailure(onReadable);
    }

    /** From here on this object closes the link. For the reactor. Allocates nothing. */
    public void start() {
        reactor.schedule(reviewTimer, 0);
        watchLast();
    }

    private synchronized void watchLast() {
        reactor.unwatch(fd);
        reactor.watch(fd, EPOLLIN | EPOLLEXCLUSIVE, onReadable);
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public int fd() {
        return fd;
    }

    @Override
    public void poll() {
        multiplexer.poll();
    }

    @Override
    public void beginSleep() {
        sleepers.incrementAndGet();
        multiplexer.arm();
    }

    @Override
    public void endSleep() {
        sleepers.decrementAndGet();
    }

    @Override
    public void onWake() {
        multiplexer.takeWakeUp();
        if (sleepers.get() > 0 || !isPolledByTimer || !multiplexer.hasOpenSublinks()) {
            multiplexer.arm();
        }
    }

    /** Without sublinks, no thread of the application's has cause to poll, and the next join should not wait. */
    @Override
    public void sublinkClosed() {
        if (isPolledByTimer && !multiplexer.hasOpenSublinks()) {
            multiplexer.arm();
        }
    }

    private void onReactorWake() {
        if (!isPolledByTimer && haveOthersPolled()) {
            reactor.schedule(pollTimer, Clock.now() + POLL_NANOS);
            isPolledByTimer = true;
        }
        onWake();
        arrivedAtLastLook = multiplexer.arrivedFrames();
    }

    private boolean haveOthersPolled() {
        return multiplexer.arrivedFrames() != arrivedAtLastLook;
    }

    private void onPollTimer() {
        isPolledByTimer = haveOthersPolled();
        if (isPolledByTimer) {
            reactor.schedule(pollTimer, Clock.now() + POLL_NANOS);
        } else {
            multiplexer.arm();
        }
        multiplexer.poll();
        arrivedAtLastLook = multiplexer.arrivedFrames();
    }

    /** It also makes up for a thread that took a wake-up and then met an error. */
    private void review() {
        onWake();
        multiplexer.review(Math.max(MIN_STALL_REVIEWS, stallNanos / REVIEW_NANOS));
        reviewWakeUps();
        long now = Clock.now();
        if (multiplexer.hasOpenSublinks()) {
            usedAt = now;
        } else if (now - usedAt >= idleNanos) {
            multiplexer.fail(FallbackCause.of(Reason.IDLE));
        }
        owner.review();
        reactor.schedule(reviewTimer, now + REVIEW_NANOS);
        serve();
    }

    private void reviewWakeUps() {
        long wakeUps = multiplexer.linkWakeUps();
        long delivered = multiplexer.deliveredFrames();
        relaysWakeUps = delivered - deliveredAtReview < FRAMES_PER_CHEAP_WAKE_UP * (wakeUps - linkWakeUpsAtReview);
        linkWakeUpsAtReview = wakeUps;
        deliveredAtReview = delivered;
    }

    @Override
    public boolean relaysWakeUps() {
        return relaysWakeUps;
    }

    @Override
    public void needsService() {
        reactor.schedule(serviceTimer, 0);
    }

    private void serve() {
        for (Multiplexer.Handshake next = multiplexer.takeHandshake();
                next != null;
                next = multiplexer.takeHandshake()) {
            owner.onHandshake(next);
        }
        FallbackCause failure = multiplexer.failure();
        if (failure != null) {
            close(failure);
        }
    }

    private void close(FallbackCause why) {
        synchronized (this) {
            while (!watchers.isEmpty()) {
                removeWatcher(watchers.get(0));
            }
            if (!isClosed) {
                reactor.unwatch(fd);
                link.ending(why.reason());
                isClosed = true;
            }
        }
        // A step that began before the failure ends under this monitor.
        synchronized (multiplexer) {
            link.close();
        }
        owner.ended(why);
        multiplexer.endSublinks();
        reactor.cancel(reviewTimer);
        reactor.cancel(pollTimer);
    }

    @Override
    public synchronized void addWatcher(Watcher watcher) {
        if (!isClosed && !watchers.contains(watcher)) {
            watchers.add(watcher);
            watcher.watch(this);
            watchLast();
        }
    }

    @Override
    public synchronized void removeWatcher(Watcher watcher) {
        if (watchers.contains(watcher)) {
            watcher.unwatch(this);
            watchers.remove(watcher);
        }
    }
}
