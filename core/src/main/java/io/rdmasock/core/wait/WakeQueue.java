package io.rdmasock.core.wait;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Passes woken interests from any thread to the one thread that polls them, and wakes that thread if it sleeps. It
 * allocates nothing. Guarded by itself.
 */
public final class WakeQueue<T extends Interest> {
    private final Runnable wakePoller;

    /** Also read without the lock. */
    private volatile @Nullable Interest newest;

    /** Whether the polling thread may be asleep in the kernel. Also read without the lock. */
    private volatile boolean pollerSleeps = true;

    public WakeQueue(Runnable wakePoller) {
        this.wakePoller = wakePoller;
    }

    /** Queues the interest, unless it is queued or being polled already. Safe to repeat after it has thrown. */
    public synchronized void add(T interest) {
        Interest woken = interest;
        // After an error its owner may have unlisted an interest that is still queued.
        if (!woken.isListed && !woken.isQueued) {
            woken.isQueued = true;
            woken.nextWoken = newest;
            newest = woken;
        }
        woken.isListed = true;
        if (pollerSleeps && newest != null) {
            wakePoller.run();
            pollerSleeps = false;
        }
    }

    /** Needs no lock. */
    public boolean isEmpty() {
        return newest == null;
    }

    /** Removes an interest, which the caller then polls until {@link #putToSleep}. The queue must not be empty. */
    @SuppressWarnings("unchecked")
    public synchronized T take() {
        Interest woken = requireNonNull(newest);
        newest = woken.nextWoken;
        woken.nextWoken = null;
        woken.isQueued = false;
        return (T) woken;
    }

    /** Returns false if the interest is ready, and the caller has to go on polling it. */
    public boolean putToSleep(T interest) {
        // This comes first: once the interest sleeps, another thread may queue it again at any moment.
        unlist(interest);
        return interest.sleep() || !relist(interest);
    }

    private synchronized void unlist(Interest interest) {
        interest.isListed = false;
    }

    private synchronized boolean relist(Interest interest) {
        boolean wasListed = interest.isListed;
        interest.isListed = true;
        return !wasListed;
    }

    /** Returns whether the polling thread may sleep. If it may, the next {@link #add} wakes it. */
    public synchronized boolean prepareToSleep() {
        pollerSleeps = true;
        return newest == null;
    }

    /** For the polling thread. */
    public void wokeUp() {
        if (pollerSleeps) {
            pollerSleeps = false;
        }
    }
}
