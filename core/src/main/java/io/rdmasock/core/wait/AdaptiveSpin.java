package io.rdmasock.core.wait;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.NotInlined;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Decides how long one waiting thread polls before it sleeps. The thread spins for as long as its
 * {@link SpinBudget} allows. It yields its core at once while other pollers want it, and sleeps while CPU-bound threads
 * do. Owned by the waiting thread.
 */
public final class AdaptiveSpin {
    private static final int TURNS_PER_CLOCK_READING = 32;

    /** How long to keep the core before asking whether another thread wants it. */
    private static final long GREEDY_NANOS = 10_000;

    /** A yield that took this long let another thread run. */
    private static final long CONTENDED_NANOS = 2_000;

    /** A yield longer than this, per poller, means that a busy thread took the core. The poller then sleeps instead. */
    private static final long SLICE_NANOS = 500_000;
    /** How much of a yield that let others run counts against the limit. The rest of it costs this thread no CPU. */
    private static final long SWITCH_NANOS = 2_000;
    /** A spin ends after this much elapsed time, or after the limit if that is longer, however little CPU it used. */
    private static final long LONGEST_NANOS = 2_000_000;
    /** Counts how often the waiting threads of this process have given their cores up, by a yield or a sleep. */
    private static final AtomicInteger SWITCHES = new AtomicInteger();

    private static final AtomicLong TOTAL_NANOS = new AtomicLong();

    /** Threads add to the total only in steps of this size, so that they do not fight over it. */
    private static final long COUNT_STEP_NANOS = 100_000;

    private static final YieldBackoff YIELDS = new YieldBackoff();
    private static final int CORES = Runtime.getRuntime().availableProcessors();

    private static final int WAITS_PER_TRIAL = 16;

    /** Long enough for a peer on a distant core to answer. */
    private static final long TRIAL_NANOS = 2_000;

    private static final long NOT_STARTED = -1;

    private final long limitNanos;
    private final SpinBudget budget;
    private long allowedNanos;
    private boolean cpuContended;
    private boolean yieldsAtOnce;
    private int waits;
    private int turns;
    private long longestNanos;
    private long yieldAfterNanos;
    private long startedAt;
    private long elapsed;
    private long othersNanos;
    private long uncountedNanos;

    public AdaptiveSpin(long limitNanos) {
        this.limitNanos = limitNanos;
        budget = new SpinBudget(limitNanos);
    }

    /**
     * Starts a wait, and returns whether to spin in it. The spin ends within the time-out; a negative one means none.
     *
     * @param roundTripNanos that of the wire on which an answer is to come, or 0
     */
    public boolean begin(long timeoutMillis, long roundTripNanos) {
        elapsed = 0;
        longestNanos = Math.min(
                Math.max(LONGEST_NANOS, limitNanos),
                timeoutMillis < 0 ? Clock.NEVER : TimeUnit.MILLISECONDS.toNanos(timeoutMillis));
        allowedNanos = budget.allowance(roundTripNanos);
        if (allowedNanos == 0) {
            SWITCHES.getAndIncrement();
            return false;
        }
        // A yield can be slow without contention too, so now and then a wait polls briefly before its first yield.
        yieldsAtOnce = cpuContended && ++waits % WAITS_PER_TRIAL != 0;
        // No answer comes sooner than a long wire allows, so asking whether the core is wanted costs nothing at first.
        yieldAfterNanos = budget.freeNanos() >= GREEDY_NANOS ? 0 : GREEDY_NANOS;
        turns = 0;
        othersNanos = 0;
        startedAt = NOT_STARTED;
        return true;
    }

    /**
     * To be called between two polls. Returns false once it is time to sleep. It leaves Thread.onSpinWait to the caller,
     * since BlockHound forbids that on an event loop.
     */
    public boolean pause() {
        if (!yieldsAtOnce && ++turns % TURNS_PER_CLOCK_READING != 0) {
            return true;
        }
        long now = Clock.now();
        if (startedAt == NOT_STARTED) {
            startedAt = now;
        }
        elapsed = now - startedAt;
        if (elapsed - othersNanos >= allowedNanos || elapsed >= longestNanos) {
            return giveUp();
        }
        if (!yieldsAtOnce && elapsed < (cpuContended ? TRIAL_NANOS : yieldAfterNanos)) {
            return true;
        }
        if (YIELDS.allowsYield(now)) {
            yieldAfterNanos = budget.freeNanos() + GREEDY_NANOS;
            return yieldCore(now) || giveUp();
        }
        cpuContended = false;
        yieldsAtOnce = false;
        yieldAfterNanos = GREEDY_NANOS;
        return elapsed < GREEDY_NANOS || giveUp();
    }

    /** The last poll was a system call, beside which a yield costs little. The next pause makes one. */
    public void pollWasSlow() {
        yieldsAtOnce = true;
    }

    /** Returns false if the core went to a thread that keeps it. */
    @NotInlined
    private boolean yieldCore(long now) {
        int before = SWITCHES.get();
        // Not Thread.yield, which BlockHound forbids on an event loop.
        LibC.C.sched_yield();
        long away = Clock.now() - now;
        cpuContended = away >= CONTENDED_NANOS;
        yieldsAtOnce = cpuContended;
        if (!cpuContended) {
            return true;
        }
        elapsed += away;
        othersNanos += Math.max(0, away - SWITCH_NANOS);
        int turnsOnThisCore = 1 + (SWITCHES.getAndIncrement() - before) / CORES;
        if (away / turnsOnThisCore < Math.max(SLICE_NANOS, limitNanos)) {
            return true;
        }
        YIELDS.lost(away, now + away);
        return false;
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
        budget.succeeded(elapsed - othersNanos);
        count();
        // An answer during a trial shows that the peer has a core of its own.
        cpuContended &= yieldsAtOnce || turns == 0;
    }

    private void count() {
        uncountedNanos += elapsed - othersNanos;
        if (uncountedNanos >= COUNT_STEP_NANOS) {
            TOTAL_NANOS.addAndGet(uncountedNanos);
            uncountedNanos = 0;
        }
    }

    /** The CPU time that the process's threads have spun. A spin's first few polls are not timed. */
    public static long totalNanos() {
        return TOTAL_NANOS.get();
    }

    private boolean giveUp() {
        SWITCHES.getAndIncrement();
        budget.failed(elapsed - othersNanos);
        count();
        return false;
    }
}
