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
        if (state != EMPTY || isWanted) {
            return false;
        }
        int count = pollIfEmpty();
        return count != EMPTY && count != POLLING;
    }

    /** Returns {@link #POLLING} if it was not this thread's turn. No call comes between taking that turn and the handler. */
    private int pollIfEmpty() {
        if (!STATE.compareAndSet(this, EMPTY, POLLING)) {
            return POLLING;
        }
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
        if (pollIfEmpty() != POLLING) {
            return true;
        }
        isWanted = true;
        try {
            while (awaitPoll() == EMPTY) {
                if (pollIfEmpty() != POLLING) {
                    return true;
                }
            }
            return false;
        } finally {
            isWanted = false;
        }
    }

    /** No poll is under way or begins after this. */
    void close() {
        isWanted = true;
        while (!STATE.compareAndSet(this, awaitPoll(), CLOSED)) {
            // A thread that had not seen the wish has begun another poll.
        }
    }

    /** Returns the state once no poll is under way. A poll never blocks, but its thread may have lost its core. */
    private int awaitPoll() {
        int seen = state;
        for (int spins = 1; seen == POLLING; seen = state) {
            if (spins++ % SPINS_PER_YIELD == 0) {
                Pause.yieldCore();
            }
        }
        return seen;
    }
}
