package io.rdmasock.core.wait;

import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.NotInlined;
import java.util.concurrent.TimeUnit;

/**
 * Decides how long one waiting thread polls before it sleeps. The rule is that a spin takes no CPU time that another thread
 * could use. So it ends when a busy thread wants the core ({@link Cores}), and hands the core to other pollers. It may cost
 * what the sleep would ({@link SpinBudget}), and the wire's round trip too while the container's {@link CpuQuota} has
 * room. Owned by the waiting thread.
 */
public final class AdaptiveSpin {
    private static final int POLLS_PER_CLOCK_READING = 32;

    /** About what it costs to let another thread run. A yield that took this long has done so. */
    private static final long SWITCH_NANOS = 2_000;

    /** About what a sleep costs on a core that would go idle. A spin this short need not ask who wants the core. */
    private static final long GREEDY_NANOS = 10_000;

    private static final long COUNT_STEP_NANOS = 100_000;
    private static final long NOT_STARTED = -1;

    public final SpinRoom room;
    private final SpinBudget budget;

    // What earlier waits have found.
    private boolean isCoreWanted;
    private boolean sharesCore;
    private boolean isQuotaFull;
    private int sharedWaits;
    private long uncountedNanos;

    // The wait that is under way.
    private long allowedNanos;
    private long timeoutNanos;
    private int pollsLeft;
    private long yieldAfterNanos;
    private long startedAt;
    private long elapsed;

    /** The part of that in which other threads had the core. */
    private long othersNanos;

    public AdaptiveSpin(SpinRoom room) {
        this.room = room;
        budget = new SpinBudget(room.limitNanos);
    }

    /**
     * Starts a wait, and returns whether to spin in it. The spin ends within the time-out; a negative one means none.
     *
     * @param roundTripNanos that of the wire on which an answer is to come, or 0
     */
    public boolean begin(long timeoutMillis, long roundTripNanos) {
        elapsed = 0;
        othersNanos = 0;
        startedAt = NOT_STARTED;
        timeoutNanos = timeoutMillis < 0 ? Clock.NEVER : TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        allowedNanos = budget.allowance(isQuotaFull ? 0 : roundTripNanos);
        yieldAfterNanos = GREEDY_NANOS;
        pollsLeft = POLLS_PER_CLOCK_READING;
        boolean isUsual = allowedNanos > 0 && roundTripNanos < GREEDY_NANOS && !(isCoreWanted || sharesCore);
        return isUsual || beginWithCare(roundTripNanos);
    }

    @NotInlined
    private boolean beginWithCare(long roundTripNanos) {
        long now = Clock.now();
        int core = Cores.current();
        if (allowedNanos == 0) {
            room.cores.leave(core, now);
            return false;
        }
        isCoreWanted = !room.cores.isSpare(core, now);
        boolean isLongWire = roundTripNanos >= GREEDY_NANOS;
        isQuotaFull = isLongWire && !room.quota.hasRoom(now);
        if (isCoreWanted) {
            // The core would not go idle, so a sleep costs no more than the switch.
            sharesCore = false;
            yieldAfterNanos = SWITCH_NANOS + (isLongWire ? 0 : roundTripNanos);
        } else if (sharesCore && ++sharedWaits % SpinBudget.SLEEPS_PER_LIMIT == 0) {
            // A yield can be slow on a core that nobody shares, so now and then a wait tries without one.
            sharesCore = false;
            yieldAfterNanos = SWITCH_NANOS;
        } else if (sharesCore || isLongWire) {
            // The peer may be waiting for this very core. On a long wire, asking delays no answer.
            yieldAfterNanos = 0;
            pollsLeft = 1;
        }
        return true;
    }

    /**
     * To be called between two polls. Returns false once it is time to sleep. It leaves Thread.onSpinWait to the caller,
     * since BlockHound forbids that on an event loop.
     */
    public boolean pause() {
        return --pollsLeft > 0 || mayGoOn();
    }

    @NotInlined
    private boolean mayGoOn() {
        long now = Clock.now();
        if (startedAt == NOT_STARTED) {
            startedAt = now;
        }
        elapsed = now - startedAt;
        pollsLeft = POLLS_PER_CLOCK_READING;
        if (elapsed - othersNanos < allowedNanos
                && elapsed < timeoutNanos
                && (elapsed < yieldAfterNanos || offerCore(now))) {
            return true;
        }
        room.cores.leave(Cores.current(), now);
        budget.failed(elapsed - othersNanos);
        count();
        return false;
    }

    /** The last poll was a system call, beside which a yield costs little. The next pause makes one. */
    public void pollWasSlow() {
        pollsLeft = 1;
        yieldAfterNanos = 0;
    }

    /** Lets other threads run, or returns false if a busy one would keep the core. A thread that sleeps gets it back sooner. */
    private boolean offerCore(long now) {
        int core = Cores.current();
        isCoreWanted = !room.cores.isSpare(core, now);
        if (isCoreWanted) {
            return false;
        }
        room.cores.leave(core, now);
        // Not Thread.yield, which BlockHound forbids on an event loop.
        LibC.C.sched_yield();
        long away = Clock.now() - now;
        sharesCore = away >= SWITCH_NANOS;
        yieldAfterNanos = sharesCore ? 0 : Math.max(elapsed, budget.freeNanos()) + GREEDY_NANOS;
        if (sharesCore) {
            room.cores.comeBack(core, now + away);
            elapsed += away;
            othersNanos += away - SWITCH_NANOS;
            pollsLeft = 1;
        }
        return true;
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
    }

    /** Adds to the process's total only in steps, so that threads do not fight over it. */
    private void count() {
        uncountedNanos += elapsed - othersNanos;
        if (uncountedNanos >= COUNT_STEP_NANOS) {
            room.spun.addAndGet(uncountedNanos);
            uncountedNanos = 0;
        }
    }
}
