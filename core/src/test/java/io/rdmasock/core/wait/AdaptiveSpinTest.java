package io.rdmasock.core.wait;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.stress.StressReactors;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class AdaptiveSpinTest {
    private static AdaptiveSpin spinOf(long limitNanos) {
        return new AdaptiveSpin(new SpinRoom(limitNanos, StressReactors.newIdleReactor()));
    }

    @Test
    @Timeout(60)
    void aSpinEndsOnACoreThatABusyThreadWants() {
        AdaptiveSpin spin = spinOf(TimeUnit.MINUTES.toNanos(2));
        for (int core = 0; core < Cores.COUNT; core++) {
            for (int loss = 1; loss <= 1000; loss++) {
                spin.room.cores.comeBack(core, Clock.now() + loss * TimeUnit.MILLISECONDS.toNanos(4));
            }
        }
        assertThat(spin.begin(-1, 0)).isTrue();
        while (spin.pause() && !Thread.currentThread().isInterrupted()) {}
        assertThat(spin.elapsedNanos()).isLessThan(TimeUnit.SECONDS.toNanos(30));
    }

    @Test
    void aFailedSpinComesOffTheTimeOut() {
        AdaptiveSpin spin = spinOf(TimeUnit.MILLISECONDS.toNanos(20));
        assertThat(spin.begin(-1, 0)).isTrue();
        while (spin.pause()) {}

        // The spin ends early if it loses two time slices to other threads, and these take a few milliseconds.
        assertThat(spin.elapsedNanos()).isGreaterThan(TimeUnit.MILLISECONDS.toNanos(4));
        assertThat(spin.millisLeftOf(60_000)).isEqualTo(60_000 - TimeUnit.NANOSECONDS.toMillis(spin.elapsedNanos()));
        assertThat(spin.millisLeftOf(4)).isOne();
        assertThat(spin.millisLeftOf(-1)).isEqualTo(-1);
    }

    @Test
    @Timeout(60)
    void aSpinEndsWithinTheCallersTimeOut() {
        AdaptiveSpin spin = spinOf(TimeUnit.MINUTES.toNanos(2));
        assertThat(spin.begin(5, 0)).isTrue();
        while (spin.pause() && !Thread.currentThread().isInterrupted()) {}
        assertThat(spin.elapsedNanos()).isLessThan(TimeUnit.SECONDS.toNanos(30));
    }
}
