package io.rdmasock.core.connection;

import io.rdmasock.core.link.Reactor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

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

    /** One in which each poller had its turn this seldom lost a time slice, which a sleeping thread would cut short. */
    private static final long SLICE_NANOS = 500_000;
    /** What a yield that let others run counts against the limit. The time away costs this thread nothing. */
    private static final long SWITCH_NANOS = 10_000;
    /** By the clock, a wait spins no longer than this or the limit, however little of that it ran. */
    private static final long LONGEST_NANOS = 2_000_000;
    /** The yields of all this process's pollers that let another thread run. */
    private static final AtomicInteger SWITCHES = new AtomicInteger();

    private static final int CORES = Runtime.getRuntime().availableProcessors();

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
    private long othersNanos;

    Spinner(long limitNanos) {
        this.limitNanos = limitNanos;
    }

    /** Starts a wait, and returns whether to spin in it. */
    public boolean begin() {
        elapsed = 0;
        if (waitsToSkip > 0) {
            waitsToSkip--;
            return false;
        }
        // A yield can be slow for other reasons than a crowd, so now and then a wait polls briefly before the first.
        yieldsAtOnce = crowded && ++waits % WAITS_PER_TRIAL != 0;
        turns = 0;
        othersNanos = 0;
        startedAt = NOT_STARTED;
        return limitNanos > 0;
    }

    /** Passes the time between two polls, and returns false once it is time to sleep. */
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
        if (elapsed - othersNanos >= limitNanos || elapsed >= Math.max(LONGEST_NANOS, limitNanos)) {
            return giveUp();
        }
        if (crowded || elapsed >= GREEDY_NANOS) {
            return yieldCore(now) || giveUp();
        }
        return true;
    }

    /** Returns false if the core went to a thread that keeps it. */
    @SuppressWarnings("ThreadPriorityCheck")
    private boolean yieldCore(long now) {
        int before = SWITCHES.get();
        Thread.yield();
        long away = Reactor.now() - now;
        crowded = away >= CROWDED_NANOS;
        yieldsAtOnce = crowded;
        if (!crowded) {
            return true;
        }
        elapsed += away;
        othersNanos += Math.max(0, away - SWITCH_NANOS);
        int turnsOnThisCore = 1 + (SWITCHES.getAndIncrement() - before) / CORES;
        return away / turnsOnThisCore < Math.max(SLICE_NANOS, limitNanos);
    }

    /** About how long this wait has spun. */
    public long elapsedNanos() {
        return elapsed;
    }

    /** What is left of a time-out after a spin that failed. A negative one means none. */
    public long millisLeftOf(long timeoutMillis) {
        return timeoutMillis <= 0 ? timeoutMillis : Math.max(1, timeoutMillis - TimeUnit.NANOSECONDS.toMillis(elapsed));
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
