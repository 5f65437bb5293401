package io.rdmasock.core.connection;

import io.rdmasock.core.link.Reactor;

/**
 * Paces one waiting thread's polling. It spins while that has lately paid, gives the core away at once while other
 * threads want it, and after failures lets ever more waits go straight to sleep.
 */
public final class Spinner {
    private static final int TURNS_PER_CLOCK_READING = 32;

    /** How long to keep the core before asking whether another thread wants it. */
    private static final long GREEDY_NANOS = 10_000;

    /** A yield that took this long let another thread run. */
    private static final long CROWDED_NANOS = 2_000;

    /** One that took this long lost a whole time slice, which a sleeping thread would have cut short. */
    private static final long SLICE_NANOS = 500_000;

    private static final int WAITS_PER_TRIAL = 8;
    private static final int MAX_PENALTY = 64;
    private static final long NOT_STARTED = -1;

    private final long limitNanos;
    private int penalty;
    private int waitsToSkip;
    private boolean crowded;
    private boolean yieldsAtOnce;
    private int waits;
    private int turns;
    private long startedAt;
    private long elapsed;

    Spinner(long limitNanos) {
        this.limitNanos = limitNanos;
    }

    /** Starts a wait, and returns whether to spin in it. */
    public boolean begin() {
        if (waitsToSkip > 0) {
            waitsToSkip--;
            return false;
        }
        // A yield can be slow for other reasons than a crowd, so now and then a wait polls briefly before the first.
        yieldsAtOnce = crowded && ++waits % WAITS_PER_TRIAL != 0;
        turns = 0;
        elapsed = 0;
        startedAt = NOT_STARTED;
        return limitNanos > 0;
    }

    /** Passes the time between two polls, and returns false once it is time to sleep. */
    @SuppressWarnings("ThreadPriorityCheck")
    public boolean pause() {
        if (!yieldsAtOnce && ++turns % TURNS_PER_CLOCK_READING != 0) {
            Thread.onSpinWait();
            return true;
        }
        long now = Reactor.now();
        if (startedAt == NOT_STARTED) {
            startedAt = now;
        }
        elapsed = now - startedAt;
        if (elapsed >= limitNanos) {
            return giveUp();
        }
        if (crowded || elapsed >= GREEDY_NANOS) {
            Thread.yield();
            long away = Reactor.now() - now;
            crowded = away >= CROWDED_NANOS;
            yieldsAtOnce = crowded;
            return away < Math.max(SLICE_NANOS, limitNanos) || giveUp();
        }
        return true;
    }

    /** About how long this wait has spun. */
    public long elapsedNanos() {
        return elapsed;
    }

    public void succeeded() {
        penalty >>= 1;
        crowded &= turns == 0 || startedAt != NOT_STARTED;
    }

    private boolean giveUp() {
        waitsToSkip = penalty;
        penalty = Math.min(2 * penalty + 1, MAX_PENALTY);
        return false;
    }
}
