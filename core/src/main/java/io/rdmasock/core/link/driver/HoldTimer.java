package io.rdmasock.core.link.driver;

import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.TimerFd;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.link.pump.Pump;
import io.rdmasock.core.wait.HeldWrites;
import org.jspecify.annotations.Nullable;

/**
 * Sees to it that a {@link Pump}'s held write goes out: when its thread next reads, selects or closes, and otherwise by the
 * {@link Flusher}. A link gets its timer only once it carries a stream of small writes. Guarded by the pump's monitor.
 */
final class HoldTimer {
    /** Leaves the flusher 80 us to wake up and post, of the 200 us that a write may be late. */
    private static final long HOLD_NANOS = 120_000;

    /** A frame gets at least this long to fill. So a steady stream sets the timer once in the rest of its time. */
    private static final long FILL_NANOS = 30_000;

    private static final HeldWrites HELD_WRITES = HeldWrites.OF_PROCESS;

    private final Pump pump;
    private final Runnable flush = this::flush;
    private int entry = HeldWrites.NO_ENTRY;
    private long runsOutAt;

    /** Also read by the reactor, without the monitor. */
    private volatile boolean isWanted;

    // Null until the reactor has made the timer.
    private @Nullable Flusher flusher;
    private @Nullable TimerFd timer;

    HoldTimer(Pump pump) {
        this.pump = pump;
    }

    /** See {@link LinkWaits#mayHoldWrite}. */
    boolean mayHold() {
        TimerFd current = timer;
        if (current == null) {
            isWanted = true;
            return false;
        }
        int own = HELD_WRITES.add(flush);
        if (own != entry) {
            leaveEntry();
            entry = own;
        }
        long now = Clock.now();
        if (own != HeldWrites.NO_ENTRY && runsOutAt - now < FILL_NANOS) {
            current.start();
            runsOutAt = now + HOLD_NANOS;
        }
        return own != HeldWrites.NO_ENTRY;
    }

    boolean isWanted() {
        return isWanted;
    }

    private void leaveEntry() {
        if (entry != HeldWrites.NO_ENTRY) {
            HELD_WRITES.remove(entry, flush);
            entry = HeldWrites.NO_ENTRY;
        }
    }

    /** For any thread. A write that is held after the first part has a new entry, and the timer runs for it. */
    private void flush() {
        synchronized (pump) {
            leaveEntry();
        }
        pump.flush();
    }

    /** For the reactor, without the monitor. With no descriptor, heap or thread to spare, each write is posted by itself. */
    void open() {
        TimerFd opened = null;
        Flusher started = null;
        try {
            started = Flusher.start();
            opened = new TimerFd(HOLD_NANOS);
            started.watch(opened, flush);
            synchronized (pump) {
                flusher = started;
                timer = opened;
            }
        } catch (NativeException | OutOfMemoryError | SecurityException denied) {
            close(started, opened);
        }
    }

    /** The link has failed, so it holds no more writes. */
    void close() {
        leaveEntry();
        TimerFd closing = timer;
        timer = null;
        close(flusher, closing);
    }

    private static void close(@Nullable Flusher flusher, @Nullable TimerFd timer) {
        if (flusher != null && timer != null) {
            flusher.unwatch(timer);
            timer.close();
        }
    }
}
