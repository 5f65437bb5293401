package io.rdmasock.core.setup;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.metrics.Traffic;
import org.junit.jupiter.api.Test;

class SleepingReaderTest {
    private final SleepingReader reader = new SleepingReader();
    private final Traffic traffic = new Traffic();

    private boolean isSlowAfter(int calls, int wakeUps, boolean isRelayed) {
        traffic.calls += calls;
        traffic.sublinkWakeUps += wakeUps;
        reader.review(traffic, isRelayed);
        return reader.isSlowerThanTcp();
    }

    @Test
    void earlierCallsDoNotCountAndAFewWakeUpsDecideNothing() {
        assertThat(isSlowAfter(1000, 100, true)).isFalse();
        assertThat(isSlowAfter(40, 20, true)).isFalse();
        assertThat(isSlowAfter(40, 20, true)).isTrue();
    }

    @Test
    void probesOfAQuietConnectionDoNotCount() {
        for (int i = 0; i < 100; i++) {
            assertThat(isSlowAfter(0, 1, true)).isFalse();
        }
    }

    @Test
    void wakeUpsOnABusyLinkDoNotCountThenOrLater() {
        assertThat(isSlowAfter(2000, 1000, false)).isFalse();
        assertThat(isSlowAfter(40, 20, true)).isFalse();
    }
}
