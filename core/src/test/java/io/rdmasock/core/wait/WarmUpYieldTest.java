package io.rdmasock.core.wait;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class WarmUpYieldTest {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final WarmUpYield warmUp = new WarmUpYield();

    @Test
    void aFewThreadsAreNoCrowdHoweverOftenTheyWait() {
        for (long turn = 0; turn < 100_000; turn++) {
            assertThat(warmUp.isCrowded(turn % WarmUpYield.CROWD, turn * 10_000))
                    .isFalse();
        }
    }

    @Test
    void manyThreadsAreACrowdUntilTheyRest() {
        for (long thread = 0; thread < WarmUpYield.CROWD; thread++) {
            warmUp.isCrowded(thread, SECOND);
        }
        assertThat(warmUp.isCrowded(WarmUpYield.CROWD, SECOND)).isTrue();
        assertThat(warmUp.isCrowded(0, 2 * SECOND)).isFalse();
    }
}
