package io.rdmasock.core.link.driver;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.TimerFd;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.link.pump.Pump;
import io.rdmasock.core.wait.HeldWrites;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for a thread that was busy with a {@link Pump} and has gone on to other things. A busy thread keeps putting the
 * timer off, so it runs out only then. That allows two savings:
 *
 * <ul>
 *   <li>A stream's small writes are held back, to go together. The timer sends the last of them, unless their thread reads,
 *       selects or closes first.
 *   <li>A thread that spins again and again <i>covers</i> the queue pair for those that sleep on it. It is left unarmed, so
 *       that they are not woken by each of that thread's frames. The timer arms it again.
 * </ul>
 *
 * A link gets its descriptor only once it has use for either. Guarded by the pump's monitor.
 */
final class LinkTimer {
    /** Leaves the {@link TimerThread} 80 us to wake up and post, of the 200 us that a write may be late. */
    private static final long PERIOD_NANOS = 120_000;

    /** A held frame gets at least this long to fill. */
    private static final long FILL_NANOS = 30_000;

    /** This many spins, each at most so long after the last, are likely to be followed by more. */
    private static final int COVERING_SPINS = 16;

    private static final long SPIN_GAP_NANOS = PERIOD_NANOS / 2;
    private static final long NO_THREAD = -1;
    private static final HeldWrites HELD_WRITES = HeldWrites.OF_PROCESS;

    private final Pump pump;
    private final Runnable flush = this::flush;
    private int entry = HeldWrites.NO_ENTRY;
    private long runsOutAt;
    private long spunAt;
    private int spins;

    /** Stays set until the timer runs out, since an error can keep a thread that ends its cover from arming. */
    private boolean hasCovered;

    // Null until the reactor has opened the timer.
    private @Nullable TimerThread thread;
    private @Nullable TimerFd timer;

    // Also read without the monitor.
    private volatile boolean isWanted;
    private volatile long coveringThread = NO_THREAD;

    /** Owned by the reactor. */
    private boolean hasTriedToOpen;

    LinkTimer(Pump pump) {
        this.pump = pump;
    }

    /** Returns whether the timer is going to run out, and no sooner than this long from now. */
    private boolean putOff(long now, long leastNanos) {
        TimerFd current = timer;
        if (current == null && !isWanted) {
            isWanted = true;
            pump.waits.needsService();
        } else if (current != null && runsOutAt - now < leastNanos) {
            current.start();
            runsOutAt = now + PERIOD_NANOS;
        }
        return current != null;
    }

    /** See {@link LinkWaits#mayHoldWrite}. */
    boolean mayHold() {
        if (!putOff(Clock.now(), FILL_NANOS)) {
            return false;
        }
        int own = HELD_WRITES.add(flush);
        if (own != entry) {
            leaveEntry();
            entry = own;
        }
        return own != HeldWrites.NO_ENTRY;
    }

    private void leaveEntry() {
        if (entry != HeldWrites.NO_ENTRY) {
            HELD_WRITES.remove(entry, flush);
            entry = HeldWrites.NO_ENTRY;
        }
    }

    // The following methods are called without the monitor.

    /** A write that is held after the first part has a new entry, and the timer runs for it. */
    private void flush() {
        synchronized (pump) {
            leaveEntry();
        }
        pump.flush();
    }

    /** The calling thread is about to spin, while others sleep. */
    void beginSpin() {
        long own = Thread.currentThread().getId();
        synchronized (pump) {
            // With an earlier reading, a timer that has run out since would seem to be running.
            long now = Clock.now();
            spins = now - spunAt < SPIN_GAP_NANOS ? Math.min(spins + 1, COVERING_SPINS) : 0;
            spunAt = now;
            if (spins == COVERING_SPINS && putOff(now, SPIN_GAP_NANOS) && coveringThread != own) {
                hasCovered = true;
                coveringThread = own;
            }
        }
    }

    /** Whether another thread polls for the calling one, which has counted itself among the sleepers. */
    boolean isCovered() {
        long covering = coveringThread;
        return covering != NO_THREAD && covering != Thread.currentThread().getId();
    }

    /** The calling thread is not going to spin for a while. */
    void endSpins() {
        if (coveringThread == Thread.currentThread().getId()) {
            synchronized (pump) {
                coveringThread = NO_THREAD;
                spins = 0;
            }
            pump.arm();
        }
    }

    private void runOut() {
        flush();
        boolean mayOweArm;
        synchronized (pump) {
            mayOweArm = hasCovered;
            hasCovered = false;
            coveringThread = NO_THREAD;
        }
        if (mayOweArm) {
            pump.arm();
        }
    }

    /** For the reactor. With no descriptor, heap or thread to spare, the link goes without the savings. */
    void openIfWanted() {
        if (hasTriedToOpen || !isWanted || pump.failure() != null) {
            return;
        }
        hasTriedToOpen = true;
        TimerFd opened = null;
        TimerThread started = null;
        try {
            started = TimerThread.start();
            opened = new TimerFd(PERIOD_NANOS);
            started.watch(opened, this::runOut);
            synchronized (pump) {
                thread = started;
                timer = opened;
            }
        } catch (NativeException | OutOfMemoryError | SecurityException denied) {
            close(started, opened);
        }
    }

    /** For the reactor, once the link has failed. */
    void close() {
        synchronized (pump) {
            leaveEntry();
            TimerFd closing = timer;
            timer = null;
            close(thread, closing);
        }
    }

    private static void close(@Nullable TimerThread thread, @Nullable TimerFd timer) {
        if (thread != null && timer != null) {
            thread.unwatch(timer);
            timer.close();
        }
    }
}
