package io.rdmasock.core.wait;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class YieldBackoffTest {
    private static final long SLICE = TimeUnit.MILLISECONDS.toNanos(3);
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final YieldBackoff backoff = new YieldBackoff();

    @Test
    void oneLostSliceStopsYieldsOnlyBriefly() {
        backoff.lost(SLICE, SECOND);
        assertThat(backoff.allowsYield(SECOND)).isFalse();
        assertThat(backoff.allowsYield(SECOND + SLICE)).isTrue();
    }

    @Test
    void aHostThatStaysBusyLosesUnderOnePercent() {
        long lost = 0;
        for (long now = 0; now < 10 * SECOND; now += SLICE) {
            if (backoff.allowsYield(now)) {
                backoff.lost(SLICE, now + SLICE);
                lost += SLICE;
            }
        }
        assertThat(lost).isBetween(SLICE, SECOND / 10);
    }

    @Test
    void aPauseOfTheWholeProcessCountsAsOneSlice() {
        for (int thread = 0; thread < 100; thread++) {
            backoff.lost(SECOND + thread * SLICE, 2 * SECOND + thread * SLICE);
        }
        assertThat(backoff.allowsYield(2 * SECOND)).isFalse();
        assertThat(backoff.allowsYield(2 * SECOND + 2 * SLICE)).isTrue();
    }
}
