package io.rdmasock.core.wait;

/**
 * Keeps one thread's spinning from costing more CPU than the sleeps that it avoids. A spin that finds data earns what a
 * sleep and its wake-up cost, and every spin pays for its time. So a thread whose waits are short always spins, and
 * one whose waits are longer than a sleep is worth does not, whatever share of a core its container has. Owned by the
 * waiting thread.
 */
final class SpinBudget {
    /** The longest spin is worth this many sleeps, which makes one 10 us by default. As many sleeps earn a short trial. */
    static final int SLEEPS_PER_LIMIT = 10;

    /**
     * A peer that sleeps answers late, so two ends could keep each other asleep for good. After this many sleeps the
     * account is filled, which lasts until the peer's next short trial.
     */
    private static final int SLEEPS_PER_REFILL = 512;

    private static final int LIMITS_SAVED = 4;

    private final long sleepNanos;
    private final long limitNanos;
    private long balanceNanos;
    private long freeNanos;
    private int sleeps;

    SpinBudget(long limitNanos) {
        this.limitNanos = Math.min(limitNanos, Long.MAX_VALUE / (2 * LIMITS_SAVED));
        sleepNanos = this.limitNanos / SLEEPS_PER_LIMIT;
        balanceNanos = LIMITS_SAVED * this.limitNanos;
    }

    /**
     * Returns how long the next wait may spin. After 0 the thread has to sleep.
     *
     * @param wireNanos the part of the wait that is not charged if it finds data. A distant peer that answers at once is
     *     as well worth a spin as a near one.
     */
    long allowance(long wireNanos) {
        freeNanos = Math.min(wireNanos, limitNanos);
        if (balanceNanos >= sleepNanos) {
            return Math.min(limitNanos, balanceNanos) + freeNanos;
        }
        balanceNanos += ++sleeps % SLEEPS_PER_REFILL == 0 ? LIMITS_SAVED * limitNanos : sleepNanos / SLEEPS_PER_LIMIT;
        return 0;
    }

    /** The part of this wait that is not charged. */
    long freeNanos() {
        return freeNanos;
    }

    void succeeded(long spunNanos) {
        balanceNanos =
                Math.min(LIMITS_SAVED * limitNanos, balanceNanos + sleepNanos - Math.max(0, spunNanos - freeNanos));
    }

    /** Time beyond the allowance was a pause of the thread, and cost no CPU. */
    void failed(long spunNanos) {
        balanceNanos -= Math.min(spunNanos, Math.min(limitNanos, balanceNanos) + freeNanos);
    }
}
