package io.rdmasock.core.stress;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Lines two actors up on one state. jcstress does that only once for a whole batch of states, so actors of unequal
 * length would hardly ever overlap.
 */
public final class StressBarrier {
    /** The wait is short, because the other actor may have no core at the moment. */
    private static final int MAX_SPINS = 300;

    private static final int MAX_DELAY_BITS = 7;

    private final AtomicInteger arrived = new AtomicInteger();

    /** Waits for the other actor, and then for a random time, so that each step of one meets each step of the other. */
    public void arrive() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        int delay = random.nextInt(1 << random.nextInt(MAX_DELAY_BITS));
        arrived.incrementAndGet();
        for (int i = 0; i < MAX_SPINS && arrived.get() < 2; i++) {
            Thread.onSpinWait();
        }
        for (int i = 0; i < delay; i++) {
            Thread.onSpinWait();
        }
    }
}
