package io.rdmasock.core.wait;

/**
 * Keeps one thread's spinning from costing more CPU than the sleeps that it avoids. A spin that finds data earns what a
 * sleep and its wake-up cost, and every spin pays for its time. So a thread whose waits are short always spins, and
 * one whose waits are longer than a sleep is worth does not, whatever share of a core its container has. The wire's own
 * round trip is not charged: a distant peer that answers at once is as well worth a spin as a near one. Owned by the waiting
 * thread.
 */
final class SpinBudget {
    /** The longest spin is worth this many sleeps. By default, a sleep is thus taken to cost 10 us. */
    private static final int SLEEPS_PER_LIMIT = 10;

    /** A thread that has nothing left tries a short spin after this many sleeps. */
    private static final int SLEEPS_PER_SHORT_TRIAL = 10;

    /**
     * A peer that sleeps answers late, so two ends could keep each other asleep for good. After this many sleeps a
     * thread spins long enough, and often enough, for the peer's next short trial to succeed.
     */
    private static final int SLEEPS_PER_LONG_TRIAL = 512;

    private static final int LIMITS_PER_LONG_TRIAL = 4;
    private static final int MAX_LIMITS_SAVED = 20;

    /** A thread that sleeps measures too long a round trip, so only a much longer one shows that spins are in vain. */
    private static final int LIMITS_OUT_OF_REACH = 4;

    private final long limitNanos;
    private final long sleepNanos;
    private final long maxBalanceNanos;
    private long balanceNanos;
    private long freeNanos;
    private int sleeps;

    SpinBudget(long limitNanos) {
        this.limitNanos = Math.min(limitNanos, Long.MAX_VALUE / (2 * MAX_LIMITS_SAVED));
        sleepNanos = this.limitNanos / SLEEPS_PER_LIMIT;
        maxBalanceNanos = MAX_LIMITS_SAVED * this.limitNanos;
        balanceNanos = LIMITS_PER_LONG_TRIAL * this.limitNanos;
    }

    /** Returns how long the next wait may spin. After 0 the thread has to sleep. */
    long allowance(long roundTripNanos) {
        freeNanos = roundTripNanos < LIMITS_OUT_OF_REACH * limitNanos ? Math.min(roundTripNanos, limitNanos) : 0;
        if (balanceNanos >= sleepNanos) {
            return Math.min(limitNanos, balanceNanos) + freeNanos;
        }
        balanceNanos += sleepNanos / SLEEPS_PER_SHORT_TRIAL;
        if (++sleeps % SLEEPS_PER_LONG_TRIAL == 0) {
            balanceNanos += LIMITS_PER_LONG_TRIAL * limitNanos;
        }
        return 0;
    }

    /** The part of this wait that is not charged. */
    long freeNanos() {
        return freeNanos;
    }

    void succeeded(long spunNanos) {
        balanceNanos = Math.min(maxBalanceNanos, balanceNanos + sleepNanos - Math.max(0, spunNanos - freeNanos));
    }

    void failed(long spunNanos) {
        balanceNanos = Math.max(0, balanceNanos - spunNanos);
    }
}
