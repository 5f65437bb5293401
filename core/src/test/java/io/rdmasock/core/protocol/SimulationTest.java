package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.protocol.Scenario.Fault;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Explores the protocol's interleavings. {@code -Dseeds=N} runs more, and {@code -DfirstSeed=N} others. */
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("seeds", 10_000);
    private static final long FIRST_SEED = Long.getLong("firstSeed", 0);

    private static Scenario run(long seed, int maxBytes, String what, IntFunction<Fault> faults) {
        Scenario scenario = new Scenario(seed, maxBytes);
        try {
            scenario.run(faults);
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("seed " + seed + ", " + what + ": " + e.getMessage(), e);
        }
        return scenario;
    }

    @Test
    void withoutFaultsTheLinkCarriesTheBytesAndNeverStalls() {
        Traffic carried = new Traffic();
        long written = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS / 10; seed++) {
            Simulation world = run(seed, 200_000, "no fault", step -> Fault.NONE).world;
            for (SimulatedPeer end : List.of(world.client, world.server)) {
                carried.add(end.traffic);
                written += end.written;
                assertThat(end.linkEnds)
                        .as("seed %d", seed)
                        .extracting(FallbackCause::reason)
                        .doesNotContain(Reason.STALLED, Reason.PROTOCOL_ERROR);
            }
        }
        assertThat(carried.eagerReceived).isGreaterThan(written / 100);
        assertThat(carried.rendezvousReceived).isGreaterThan(written / 100);
    }

    @ParameterizedTest
    @EnumSource(value = Fault.class, mode = EnumSource.Mode.EXCLUDE, names = "NONE")
    void aFaultAtAnyStepOfTheHandshakeLosesNothing(Fault fault) {
        for (long seed = FIRST_SEED; seed < FIRST_SEED + 6; seed++) {
            for (int step = 0; step < 600; step++) {
                int at = step;
                run(seed, 1500, fault + " at step " + at, now -> now == at ? fault : Fault.NONE);
            }
        }
    }

    @Test
    void faultsAtRandomLoseNothing() {
        Fault[] faults = Fault.values();
        int linksAfterTheFirst = 0;
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
            SplittableRandom random = new SplittableRandom(~seed);
            int rarity = 200 << random.nextInt(5);
            // Most runs have only the faults that the applications must never notice.
            int kinds = random.nextInt(3) == 0 ? faults.length : Fault.CLIENT_SHUTS_DOWN.compareTo(Fault.NONE);
            IntFunction<Fault> plan = step -> random.nextInt(rarity) == 0 ? faults[random.nextInt(kinds)] : Fault.NONE;
            linksAfterTheFirst +=
                    run(seed, 20_000, "random faults", plan).world.links.size() - 1;
        }
        assertThat(linksAfterTheFirst).isGreaterThan(SEEDS / 10);
    }
}
