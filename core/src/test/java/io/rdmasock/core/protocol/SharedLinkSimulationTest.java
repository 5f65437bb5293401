package io.rdmasock.core.protocol;

import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.simulation.InjectedError;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.protocol.Scenario.Fault;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Runs several connections at once over one link. {@code -Dseeds=N} runs more. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class SharedLinkSimulationTest {
    private static final int SEEDS = Integer.getInteger("seeds", 10_000) / 20;
    private static final int CONNECTIONS = 4;
    private static final int MAX_STEPS = 10_000_000;
    private final LinkKind kind;

    SharedLinkSimulationTest(LinkKind kind) {
        this.kind = kind;
    }

    /** Each step is one connection's, and so is a fault that does not break the link. */
    private static List<Scenario> run(SimulatedPeers peers, long seed, int maxBytes, IntFunction<Fault> faults) {
        List<Scenario> all = new ArrayList<>();
        while (all.size() < CONNECTIONS) {
            all.add(new Scenario(new Simulation(seed * CONNECTIONS + all.size(), peers), maxBytes));
        }
        SplittableRandom random = new SplittableRandom(seed);
        List<Scenario> running = new ArrayList<>(all);
        int idleSteps = 0;
        for (int step = 0; !running.isEmpty(); step++) {
            forbid(step == MAX_STEPS, "a connection never ends");
            Scenario next = running.get(random.nextInt(running.size()));
            idleSteps = next.step(faults.apply(step)) ? 0 : idleSteps + 1;
            peers.environment.now += idleSteps > 100 * CONNECTIONS ? 5_000_000 : 500;
            running.removeIf(Scenario::isOver);
        }
        all.forEach(Scenario::checkApplications);
        return all;
    }

    private List<Scenario> runAndCheck(long seed, int maxBytes, String what, IntFunction<Fault> faults) {
        SimulatedPeers peers = new SimulatedPeers(seed, kind).varyLimits();
        try {
            List<Scenario> all = run(peers, seed, maxBytes, faults);

            if (all.stream().noneMatch(Scenario::hasKilled)) {
                peers.assertNothingLeaks();
            }
            return all;
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError("seed " + seed + ", " + what + ": " + e.getMessage(), e);
        }
    }

    private static long carried(List<Scenario> all) {
        return all.stream().mapToLong(each -> each.world.client.traffic.total()).sum();
    }

    @Test
    void withoutFaultsOneLinkCarriesAllConnectionsAndFreesTheirNumbers() {
        long carried = 0;
        long written = 0;
        for (long seed = 0; seed < SEEDS / 5; seed++) {
            SimulatedPeers peers = new SimulatedPeers(seed, kind).varyLimits();
            List<Scenario> all = run(peers, seed, 50_000, step -> Fault.NONE);
            peers.quiesce();
            assertThat(peers.links).as("seed %d", seed).hasSize(1);
            assertThat(peers.newest().link().openStreams()).isZero();
            assertThat(peers.newest().peer.link().openStreams()).isZero();
            assertThat(peers.environment.chunksOut()).isZero();
            assertThat(peers.join().writer.number).isZero();
            carried += carried(all);
            for (Scenario each : all) {
                written += each.world.client.written + each.world.server.written;
                assertThat(each.world.client.linkEnds)
                        .as("seed %d", seed)
                        .extracting(FallbackCause::reason)
                        .doesNotContain(Reason.STALLED, Reason.PROTOCOL_ERROR);
            }
        }
        assertThat(carried).isGreaterThan(written / 10);
    }

    @ParameterizedTest
    @EnumSource(names = {"SILENT_CUT", "ERROR_AT_CLIENT", "ERROR_AT_SERVER", "ERROR_AT_BOTH"})
    void losingTheLinkAtAnyStepLosesNothing(Fault fault) {
        int runs = 0;
        for (long seed = 0; runs < SEEDS / 1000 + 1; seed++) {
            assertThat(seed).as("seeds that were tried").isLessThan(1000L * (runs + 1));
            int[] steps = {0};
            long carried = carried(runAndCheck(seed, 400, "no fault", step -> {
                steps[0] = step;
                return Fault.NONE;
            }));
            // A short stream may end before it has been identified.
            if (carried > 200 && steps[0] < 3000) {
                runs++;
                for (int step = 0; step <= steps[0]; step++) {
                    int at = step;
                    runAndCheck(seed, 400, fault + " at step " + at, now -> now == at ? fault : Fault.NONE);
                }
            }
        }
    }

    @Test
    void faultsAtRandomLoseNothing() {
        Fault[] faults = Fault.values();
        long carried = 0;
        for (long seed = 0; seed < SEEDS; seed++) {
            SplittableRandom random = new SplittableRandom(~seed);
            int rarity = 400 << random.nextInt(5);
            int kinds = random.nextInt(3) == 0 ? faults.length : Fault.CLIENT_SHUTS_DOWN.compareTo(Fault.NONE);
            carried += carried(runAndCheck(
                    seed,
                    20_000,
                    "random faults",
                    step -> random.nextInt(rarity) == 0 ? faults[random.nextInt(kinds)] : Fault.NONE));
        }
        assertThat(carried).isGreaterThan(1000L * SEEDS);
    }

    @Test
    void anErrorAtAnyPointResetsOneConnectionAtMost() {
        int interruptedLinks = 0;
        for (long seed = 0; seed < 2; seed++) {
            for (int n = 1; ; n++) {
                int[] pointsLeft = {n};
                SimulatedPeers peers = new SimulatedPeers(seed, kind).varyLimits();
                peers.environment.faultPoint = () -> {
                    if (--pointsLeft[0] == 0) {
                        throw new InjectedError();
                    }
                };
                try {
                    List<Scenario> all = run(peers, seed, 2000, step -> Fault.NONE);
                    assertThat(all.stream().filter(each -> each.world.client.aborted || each.world.server.aborted))
                            .hasSizeLessThanOrEqualTo(1);
                } catch (AssertionError | RuntimeException e) {
                    throw new AssertionError("seed " + seed + ", point " + n + ": " + e.getMessage(), e);
                }
                if (pointsLeft[0] > 0) {
                    break;
                }
                interruptedLinks += peers.links.get(0).isClosed() ? 1 : 0;
            }
        }
        if (kind == LinkKind.RDMA) {
            assertThat(interruptedLinks).isGreaterThan(50);
        } else {
            assertThat(interruptedLinks)
                    .as("pipes have no common step that an error could interrupt")
                    .isZero();
        }
    }

    @Test
    void aStoppedReaderHoldsUpNoOtherConnection() {
        SimulatedPeers peers = new SimulatedPeers(1, kind);
        Simulation stopped = new Simulation(1, peers).moved();
        Simulation other = new Simulation(2, peers).moved();
        while (stopped.client.write(4096)) {
            stopped.quiesce();
        }
        for (int i = 0; i < 1000; i++) {
            other.client.write(40);
            other.quiesce();
            peers.pass(3);
            other.server.read(40);
        }
        assertThat(other.server.read).isEqualTo(40_000);
        assertThat(other.client.stream.traffic().sent()).isEqualTo(40_000);
        assertThat(stopped.client.stream.traffic().sent()).isPositive();
        assertThat(stopped.server.read).isZero();
    }

    @Test
    void aStreamThatRestsKeepsNoMemory() {
        SimulatedPeers peers = new SimulatedPeers(1, kind);
        Simulation world = new Simulation(1, peers).moved();
        for (int i = 0; i < 100; i++) {
            world.client.write(40);
        }
        world.pass(500);
        assertThat(peers.environment.chunksOut() + peers.blocks.used()).isPositive();
        while (world.server.read(4000)) {
            world.quiesce();
        }
        world.pass(500);
        assertThat(world.server.read).isEqualTo(world.client.written);
        assertThat(peers.environment.chunksOut() + peers.blocks.used()).isZero();
    }
}
