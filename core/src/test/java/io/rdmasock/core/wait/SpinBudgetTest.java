package io.rdmasock.core.wait;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.api.Test;

class SpinBudgetTest {
    private static final long LIMIT = 100_000;
    private static final int WAITS = 100_000;

    private final SpinBudget budget = new SpinBudget(LIMIT);
    private long spun;
    private int found;
    private long roundTrip;

    private void waitFor(long nanos) {
        long allowed = budget.allowance(roundTrip);
        if (nanos <= allowed) {
            budget.succeeded(nanos);
            found++;
        } else if (allowed > 0) {
            budget.failed(allowed);
        }
        spun += Math.min(nanos, allowed);
    }

    @Test
    void shortWaitsNeverSleepDespiteSomeLongOnes() {
        for (int i = 1; i <= WAITS; i++) {
            waitFor(i % 100 == 0 ? 1_000_000 : 2_000);
        }
        assertThat(found).isEqualTo(WAITS - WAITS / 100);
    }

    @Test
    void aDistantPeerThatAnswersAtOnceIsWaitedFor() {
        roundTrip = 50_000;
        for (int i = 0; i < WAITS; i++) {
            waitFor(roundTrip + 2_000);
        }
        assertThat(found).isEqualTo(WAITS);
    }

    @Test
    void aPeerBeyondTheLimitCostsNoMoreThanASlowOne() {
        roundTrip = 5 * LIMIT;
        for (int i = 0; i < WAITS; i++) {
            waitFor(roundTrip);
        }
        assertThat(spun / WAITS).isLessThan(2_000);
    }

    @Test
    void aPauseOfTheThreadCostsOneSpin() {
        budget.allowance(0);
        budget.failed(100_000 * LIMIT);
        assertThat(budget.allowance(0)).isEqualTo(LIMIT);
    }

    @Test
    void pacedWaitsCostLittleMoreThanSleeping() {
        Random random = new Random(1);
        for (int i = 0; i < WAITS; i++) {
            waitFor((long) (random.nextExponential() * 50_000));
        }
        long sleepsAvoided = found * LIMIT / 10;
        assertThat((spun - sleepsAvoided) / WAITS).isBetween(1L, 2_000L);
    }

    @Test
    void aThreadThatHasSleptLongSpinsAgainOnceThatPays() {
        for (int i = 0; i < WAITS; i++) {
            waitFor(1_000_000);
        }
        for (int i = 0; i < 100; i++) {
            waitFor(2_000);
        }
        assertThat(found).isGreaterThanOrEqualTo(90);
    }
}
