package io.rdmasock.core.link.verbs;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Holds closed RDMA links for a moment, so that their last frames can leave, and then destroys them. Those frames are
 * only hints, so nothing is lost if they don't leave. A link that lacks pinned memory therefore takes it from here at
 * once, oldest first.
 *
 * <p>The queue is guarded by this, and allocates nothing. A {@link BufferPool}'s lock may be taken under this lock.
 */
final class ClosingLinks {
    private static final long DELAY_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** A link's place in the queue. */
    abstract static class Entry {
        private @Nullable Entry next;
        private long dueAt = Clock.NEVER;
        private volatile boolean isShutDown;

        /** Tells the peer, gives back the link's pinned memory, and returns whether it had any. Runs on any thread. */
        abstract boolean freeBuffers();

        /** Releases all that is left. Runs on the reactor, and runs again if it throws. */
        abstract void destroy();
    }

    private final Reactor reactor;
    private final Executor threads;
    private final long delayNanos;
    private final Runnable shutDownDue = this::shutDownDue;
    private final Timer timer = new Timer(this::destroyDue);
    private @Nullable Entry oldest;
    private @Nullable Entry newest;

    /** Set by the reactor, and cleared by the thread that it has started. Meanwhile no entry is removed. */
    private volatile boolean isShuttingDown;

    ClosingLinks(Reactor reactor, Executor threads) {
        this(reactor, threads, DELAY_NANOS);
    }

    ClosingLinks(Reactor reactor, Executor threads, long delayNanos) {
        this.threads = threads;
        this.reactor = reactor;
        this.delayNanos = delayNanos;
    }

    /** For any thread. Does nothing with an entry that has been added before. */
    synchronized void add(Entry entry) {
        if (entry.dueAt != Clock.NEVER) {
            return;
        }
        long dueAt = Clock.now() + delayNanos;
        if (newest == null) {
            reactor.schedule(timer, dueAt);
            oldest = entry;
        } else {
            newest.next = entry;
        }
        newest = entry;
        entry.dueAt = dueAt;
    }

    /** For any thread. Frees the buffers of the oldest link that still has some; returns false if there is none. */
    synchronized boolean freeOldestBuffers() {
        for (Entry entry = oldest; entry != null; entry = entry.next) {
            if (entry.freeBuffers()) {
                return true;
            }
        }
        return false;
    }

    private void destroyDue() {
        if (isShuttingDown) {
            return;
        }
        Entry entry = oldest();
        for (; entry != null && entry.isShutDown; entry = oldest()) {
            entry.destroy();
            remove(entry);
        }
        if (entry == null) {
            return;
        }
        if (entry.dueAt > Clock.now()) {
            reactor.schedule(timer, entry.dueAt);
            return;
        }
        isShuttingDown = true;
        try {
            threads.execute(shutDownDue);
        } catch (Throwable error) {
            isShuttingDown = false;
            throw error;
        }
    }

    /** Waits for the device, and so runs on a set-up thread, and outside the lock that an application's close takes. */
    private void shutDownDue() {
        try {
            for (Entry entry = oldest(); entry != null && entry.dueAt <= Clock.now(); entry = after(entry)) {
                entry.isShutDown = true;
                entry.freeBuffers();
            }
        } catch (Throwable error) {
            // Destroying the link does all that too.
            InternalErrors.record(error);
        }
        isShuttingDown = false;
        reactor.schedule(timer, 0);
    }

    private synchronized @Nullable Entry after(Entry entry) {
        return entry.next;
    }

    private synchronized @Nullable Entry oldest() {
        return oldest;
    }

    private synchronized void remove(Entry first) {
        oldest = first.next;
        first.next = null;
        if (oldest == null) {
            newest = null;
        }
    }
}
