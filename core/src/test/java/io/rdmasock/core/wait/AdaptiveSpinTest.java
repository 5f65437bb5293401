package io.rdmasock.core.wait;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class AdaptiveSpinTest {
    @Test
    void aFailedSpinComesOffTheTimeOut() {
        AdaptiveSpin spin = new AdaptiveSpin(TimeUnit.MILLISECONDS.toNanos(20));
        assertThat(spin.begin(-1, 0)).isTrue();
        while (spin.pause()) {}

        assertThat(spin.millisLeftOf(60_000)).isBetween(1L, 59_980L);
        assertThat(spin.millisLeftOf(5)).isOne();
        assertThat(spin.millisLeftOf(-1)).isEqualTo(-1);
    }

    @Test
    @Timeout(60)
    void aSpinEndsWithinTheCallersTimeOut() {
        AdaptiveSpin spin = new AdaptiveSpin(TimeUnit.MINUTES.toNanos(2));
        assertThat(spin.begin(5, 0)).isTrue();
        while (spin.pause() && !Thread.currentThread().isInterrupted()) {}
        assertThat(spin.elapsedNanos()).isLessThan(TimeUnit.SECONDS.toNanos(30));
    }
}
