package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.simulation.InjectedError;
import io.rdmasock.core.protocol.Scenario.Fault;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Throws at the Nth allocation, copy or transfer of a run, for every N. The scenario checks that each end reads only a
 * correct prefix, sees a clean end only after all bytes, never hangs, and returns every chunk exactly once.
 */
@ParameterizedClass
@EnumSource(LinkKind.class)
class FaultInjectionTest {
    private static final int SEEDS = Integer.getInteger("injectionSeeds", 3);
    private static final int MAX_BYTES = 6000;

    /** The fault strikes this often, so that runs have moves in both directions and replays. */
    private static final int STEPS_PER_FAULT = 700;

    private final LinkKind kind;

    FaultInjectionTest(LinkKind kind) {
        this.kind = kind;
    }

    @ParameterizedTest
    @EnumSource(names = {"NONE", "ERROR_AT_BOTH", "CLIENT_LEAVES", "LONG_PAUSE"})
    void anErrorAtAnyPointLeavesTheStreamRightOrReset(Fault fault) {
        long[] seeds = LongStream.range(0, 100L * SEEDS)
                .filter(seed -> carriesBytesOnLink(seed, fault))
                .limit(SEEDS)
                .toArray();
        assertThat(seeds).as("runs that use a link").hasSize(SEEDS);
        int resets = 0;
        for (long seed : seeds) {
            for (int n = 1; ; n++) {
                int[] pointsLeft = {n};
                Scenario scenario = new Scenario(seed, kind, MAX_BYTES);
                scenario.world.environment.faultPoint = () -> {
                    if (--pointsLeft[0] == 0) {
                        throw new InjectedError();
                    }
                };
                try {
                    run(scenario, fault);
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError("seed " + seed + ", point " + n + ": " + e.getMessage(), e);
                }
                if (pointsLeft[0] > 0) {
                    break;
                }
                resets += scenario.world.client.aborted || scenario.world.server.aborted ? 1 : 0;
            }
        }
        assertThat(resets).isGreaterThan(100 * SEEDS);
    }

    /** A short stream may end before it has been identified. */
    private boolean carriesBytesOnLink(long seed, Fault fault) {
        Scenario scenario = new Scenario(seed, kind, MAX_BYTES);
        run(scenario, fault);
        return scenario.world.client.traffic.total() > 0;
    }

    private static void run(Scenario scenario, Fault fault) {
        scenario.run(step -> step % STEPS_PER_FAULT == STEPS_PER_FAULT - 1 ? fault : Fault.NONE);
    }
}
