package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.pipe.PipeLayout;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.protocol.Scenario.Fault;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Explores the protocol's interleavings. {@code -Dseeds=N} runs more, and {@code -DfirstSeed=N} others. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class SimulationTest {
    private static final int SEEDS = Integer.getInteger("seeds", 10_000) / 2;
    private static final long FIRST_SEED = Long.getLong("firstSeed", 0);
    private final LinkKind kind;

    SimulationTest(LinkKind kind) {
        this.kind = kind;
    }

    private Scenario run(long seed, int maxBytes, String what, IntFunction<Fault> faults) {
        Scenario scenario = new Scenario(seed, kind, maxBytes);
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
        for (long seed = FIRST_SEED; seed < FIRST_SEED + 1 + SEEDS / 5000; seed++) {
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
            linksAfterTheFirst += Math.max(
                    0,
                    run(seed, seed % 20 == 0 ? 200_000 : 20_000, "random faults", plan)
                                    .world
                                    .client
                                    .linkEnds
                                    .size()
                            - 1);
        }
        assertThat(linksAfterTheFirst).isGreaterThan(SEEDS / 10);
    }

    /** Only a link that holds more than TCP takes at once fills a window, or has a replay rely on its device. */
    @Test
    void faultsAtRandomLoseNothingOnAWideLink() {
        Fault[] faults = Fault.values();
        for (long seed = FIRST_SEED; seed < FIRST_SEED + SEEDS / 15; seed++) {
            SimulatedPeers peers = new SimulatedPeers(seed, kind);
            peers.frameLayout = new LinkLayout(64, 1088, 128 << 10, 16 << 10, 4096);
            peers.pipeLayout = new PipeLayout(2, 1344, 100, 4096);
            peers.varyLimits();
            SplittableRandom random = new SplittableRandom(~seed);
            int rarity = 400 << random.nextInt(4);
            try {
                Scenario scenario = new Scenario(new Simulation(seed, peers, 4096), 400_000, 12);
                scenario.world.client.sendsWithoutCopy = random.nextInt(4) == 0;
                scenario.run(step -> random.nextInt(rarity) == 0 ? faults[random.nextInt(faults.length)] : Fault.NONE);
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }
}
