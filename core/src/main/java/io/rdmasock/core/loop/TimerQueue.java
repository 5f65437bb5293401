package io.rdmasock.core.loop;

import io.rdmasock.core.common.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Hands timers from any thread to the reactor, and wakes the reactor if it sleeps past a new timer. Other threads only
 * append to a list, with no call that a stack overflow could interrupt. The reactor sorts the timers itself.
 */
final class TimerQueue {
    private static final long AWAKE = -1;

    private final Runnable wakeReactor;

    /** Owned by the reactor. */
    private final TimerHeap heap = new TimerHeap();

    // Guarded by this.
    private @Nullable Timer firstChanged;
    private @Nullable Timer lastChanged;
    private long sleepsUntil = AWAKE;

    TimerQueue(Runnable wakeReactor) {
        this.wakeReactor = wakeReactor;
    }

    synchronized void schedule(Timer timer, long time) {
        timer.requestedAt = time;
        if (!timer.isChanged) {
            timer.isChanged = true;
            if (lastChanged == null) {
                firstChanged = timer;
            } else {
                lastChanged.nextChanged = timer;
            }
            lastChanged = timer;
        }
        if (time < sleepsUntil) {
            wakeReactor.run();
            sleepsUntil = AWAKE;
        }
    }

    /** Removes and returns a timer that is due, if there is one. For the reactor. */
    synchronized @Nullable Timer takeDue(long now) {
        Timer first = firstAfterChanges();
        if (first == null || first.dueAt > now) {
            return null;
        }
        heap.set(first, Clock.NEVER);
        return first;
    }

    /** Returns until when the reactor may sleep. From now on an earlier timer wakes it. */
    synchronized long prepareToSleep() {
        Timer first = firstAfterChanges();
        sleepsUntil = first == null ? Clock.NEVER : first.dueAt;
        return sleepsUntil;
    }

    synchronized void wokeUp() {
        sleepsUntil = AWAKE;
    }

    private @Nullable Timer firstAfterChanges() {
        for (Timer timer = firstChanged; timer != null; timer = firstChanged) {
            heap.set(timer, timer.requestedAt);
            firstChanged = timer.nextChanged;
            timer.nextChanged = null;
            timer.isChanged = false;
        }
        lastChanged = null;
        return heap.first();
    }
}
