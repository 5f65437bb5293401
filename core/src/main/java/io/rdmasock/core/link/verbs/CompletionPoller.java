package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.Pause;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.function.IntSupplier;

/**
 * Lets any thread poll a completion queue without the link's monitor. One thread polls at a time, and leaves what it finds
 * for the monitor's next holder.
 *
 * <pre>
 * EMPTY --poll--> POLLING --> EMPTY, or a count or FAILED --taken under the monitor--> EMPTY
 * </pre>
 */
final class CompletionPoller {
    static final int BATCH = 16;
    static final int EMPTY = 0;
    static final int FAILED = -1;

    private static final int POLLING = -2;
    private static final int CLOSED = -3;
    private static final int SPINS_PER_YIELD = 1024;
    private static final AtomicIntegerFieldUpdater<CompletionPoller> STATE =
            AtomicIntegerFieldUpdater.newUpdater(CompletionPoller.class, "state");

    private final IntSupplier pollCq;
    private volatile int state;

    /** Makes threads that spin stand back for the monitor's holder. */
    private volatile boolean isWanted;

    /** @param pollCq fills in up to {@link #BATCH} completions */
    CompletionPoller(IntSupplier pollCq) {
        this.pollCq = pollCq;
    }

    /** Returns whether this call has found something. For any thread. */
    boolean tryPoll() {
        return state == EMPTY && !isWanted && STATE.compareAndSet(this, EMPTY, POLLING) && poll() != EMPTY;
    }

    private int poll() {
        int count = EMPTY;
        try {
            count = pollCq.getAsInt();
            count = count < 0 ? FAILED : count;
            STATE.lazySet(this, count);
        } catch (Throwable error) {
            // No call, which could overflow the stack again.
            state = count < 0 ? FAILED : count;
            throw error;
        }
        return count;
    }

    // The rest needs the link's monitor.

    /** How many completions wait to be taken, or {@link #FAILED}. */
    int found() {
        int seen = state;
        return seen < FAILED ? EMPTY : seen;
    }

    /** The completions that were found may be overwritten. */
    void taken() {
        STATE.lazySet(this, EMPTY);
    }

    /** Returns true once it has polled, or false if what another thread has found must be taken first. */
    boolean pollNow() {
        if (!replaceEmptyWith(POLLING)) {
            return false;
        }
        poll();
        return true;
    }

    /** No poll is under way or begins after this. */
    void close() {
        if (!replaceEmptyWith(CLOSED)) {
            state = CLOSED;
        }
    }

    /** Waits for a poll that is under way. That never blocks, but its thread may have lost its core. */
    private boolean replaceEmptyWith(int next) {
        if (STATE.compareAndSet(this, EMPTY, next)) {
            return true;
        }
        isWanted = true;
        try {
            for (int spins = 1, seen; (seen = state) == EMPTY || seen == POLLING; spins++) {
                if (seen == EMPTY && STATE.compareAndSet(this, EMPTY, next)) {
                    return true;
                }
                if (spins % SPINS_PER_YIELD == 0) {
                    Pause.yieldCore();
                }
            }
            return false;
        } finally {
            isWanted = false;
        }
    }
}
