package io.rdmasock.core.link.pump;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.simulation.SimulatedEnvironment;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RoundTripMeterTest {
    private final SimulatedEnvironment environment = new SimulatedEnvironment(new Random(0));
    private final RoundTripMeter meter = new RoundTripMeter(environment);
    private int frames = Integer.MAX_VALUE - 100;

    private void sample(int times, long nanos) {
        for (int i = 0; i < times; i++) {
            meter.posted(frames += 16);
            meter.completed(frames - 1);
            environment.now += nanos;
            meter.completed(frames);
        }
    }

    @Test
    void itFollowsAWireThatGetsLongerOrShorter() {
        sample(40, 50_000);
        assertThat(meter.nanos).isEqualTo(50_000);
        sample(1, 2_000);
        assertThat(meter.nanos).isEqualTo(2_000);
    }

    @Test
    void aFewCompletionsThatAreSeenLateHardlyCount() {
        sample(40, 2_000);
        sample(3, 1_000_000);
        assertThat(meter.nanos).isBetween(2_000, 4_000);
    }
}
