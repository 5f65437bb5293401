package io.rdmasock.core.wait;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Passes woken interests from any thread to the one thread that polls them, and wakes that thread if it sleeps. It
 * allocates only in {@link #reserve}. Guarded by itself.
 */
public final class WakeQueue<T extends Interest> {
    private static final int FIRST_CAPACITY = 16;

    private final Runnable wakePoller;

    /** A ring. A list through the interests would dirty a card of the collector's for each of them. */
    private @Nullable Interest[] queued = new Interest[FIRST_CAPACITY];

    private int oldest;

    /** Also read without the lock. */
    private volatile int size;

    /** Whether the polling thread may be asleep in the kernel. Also read without the lock. */
    private volatile boolean pollerSleeps = true;

    public WakeQueue(Runnable wakePoller) {
        this.wakePoller = wakePoller;
    }

    /** Makes room for this many interests beside those that are queued. */
    public synchronized void reserve(int count) {
        if (size + count > queued.length) {
            @Nullable Interest[] larger = new Interest[2 * (size + count)];
            for (int i = 0; i < size; i++) {
                larger[i] = queued[(oldest + i) % queued.length];
            }
            queued = larger;
            oldest = 0;
        }
    }

    /** Queues the interest, unless it is queued or being polled already. Safe to repeat after it has thrown. */
    public synchronized void add(T interest) {
        Interest woken = interest;
        // After an error its owner may have unlisted an interest that is still queued.
        if (!woken.isListed && !woken.isQueued) {
            reserve(1);
            queued[(oldest + size) % queued.length] = woken;
            woken.isQueued = true;
            size = size + 1;
        }
        woken.isListed = true;
        if (pollerSleeps && size > 0) {
            wakePoller.run();
            pollerSleeps = false;
        }
    }

    /** Needs no lock. */
    public boolean isEmpty() {
        return size == 0;
    }

    /** Needs no lock. */
    public int size() {
        return size;
    }

    /** Removes the oldest interest, which the caller then polls until {@link #putToSleep}. The queue must not be empty. */
    @SuppressWarnings("unchecked")
    public synchronized T take() {
        Interest woken = requireNonNull(queued[oldest]);
        queued[oldest] = null;
        oldest = (oldest + 1) % queued.length;
        size = size - 1;
        woken.isQueued = false;
        return (T) woken;
    }

    /** Returns false if the interest is ready, and the caller has to go on polling it. */
    public boolean putToSleep(T interest) {
        // This comes first: once the interest sleeps, another thread may queue it again at any moment.
        unlist(interest);
        return interest.sleep() || !relist(interest);
    }

    /** The caller stops polling the interest. If that is ready, it goes to the end of the queue. */
    public void sleepOrQueue(T interest) {
        unlist(interest);
        if (!interest.sleep()) {
            add(interest);
        }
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
        return size == 0;
    }

    /** For the polling thread. */
    public void wokeUp() {
        if (pollerSleeps) {
            pollerSleeps = false;
        }
    }
}
