package io.rdmasock.core.protocol;

import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.protocol.Simulation.Stamps;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** NAT and proxies that make a link's two ends hold different streams. Neither agent may write a byte on TCP. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class MiddleboxTest {
    private static final int SEEDS = Integer.getInteger("seeds", 10_000) / 1000;
    private static final int MESSAGES = 60;
    private final LinkKind kind;

    MiddleboxTest(LinkKind kind) {
        this.kind = kind;
    }

    enum Talk {
        SILENCE,
        UPLOAD,
        DOWNLOAD,
        BOTH_WAYS;

        boolean includes(boolean fromClient) {
            return this == BOTH_WAYS || this == (fromClient ? UPLOAD : DOWNLOAD);
        }
    }

    enum Tampering {
        ADDS_A_HEADER,
        DROPS_A_HEADER,
        CHANGES_BYTES;

        UnaryOperator<byte[]> start() {
            int[] headerLeft = {5};
            return segment -> {
                int header = this == DROPS_A_HEADER ? Math.min(headerLeft[0], segment.length) : headerLeft[0];
                headerLeft[0] -= header;
                return switch (this) {
                    case ADDS_A_HEADER -> Arrays.copyOf(segment, segment.length + header);
                    case DROPS_A_HEADER -> Arrays.copyOfRange(segment, header, segment.length);
                    case CHANGES_BYTES -> {
                        for (int i = 0; i < segment.length; i++) {
                            segment[i] ^= 1;
                        }
                        yield segment;
                    }
                };
            };
        }
    }

    static Stream<Arguments> stampsAndTalks() {
        return Stream.of(Stamps.values())
                .flatMap(stamps -> Stream.of(Talk.values()).map(talk -> Arguments.of(stamps, talk)));
    }

    /** The twins carry the same bytes in step. Each client's link leads to the other's server. */
    @ParameterizedTest
    @MethodSource("stampsAndTalks")
    void twinsBehindNatStayOnTcp(Stamps stamps, Talk talk) {
        int toldApart = 0;
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            List<Simulation> twins = List.of(new Simulation(2L * seed, kind), new Simulation(2L * seed + 1, kind));
            for (Simulation twin : twins) {
                twin.useStamps(stamps);
                twin.requiresLinks = seed % 2 == 0;
            }
            talk(twins, talk, random, random.nextInt(3));
            twins.get(0).offerTo(twins.get(1).server);
            if (random.nextBoolean()) {
                twins.get(1).offerTo(twins.get(0).server);
            }
            talk(twins, talk, random, MESSAGES);

            for (Simulation twin : twins) {
                assertOnlyPayloadTookTcp(twin, seed);
                assertThat(twin.server.read).isEqualTo(twin.client.written);
                assertThat(twin.client.read).isEqualTo(twin.server.written);
            }
            toldApart += reasons(twins.get(0).client).contains(Reason.OTHER_STREAM) ? 1 : 0;
        }
        assertThat(toldApart)
                .isGreaterThanOrEqualTo(stamps == Stamps.OWN_OFFSET ? SEEDS : talk == Talk.SILENCE ? 0 : SEEDS / 2);
    }

    static Stream<Arguments> proxies() {
        return Stream.of(Stamps.values())
                .flatMap(stamps -> Stream.of(Tampering.values())
                        .flatMap(tampering -> Stream.of(true, false).map(up -> Arguments.of(stamps, tampering, up))));
    }

    /** The box leaves the SYN alone, so that only the counts and the digest can show it. */
    @ParameterizedTest
    @MethodSource("proxies")
    void aStreamThatIsChangedInEitherDirectionStaysOnTcp(Stamps stamps, Tampering tampering, boolean isUpstream) {
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            Simulation world = new Simulation(seed, kind);
            world.useStamps(stamps);
            // Writes wait for a required link whose SYN and counts agree, so there are no bytes to compare.
            world.mayRequireLinks = stamps != Stamps.OWN_OFFSET || tampering != Tampering.CHANGES_BYTES;
            SimulatedPeer writer = isUpstream ? world.client : world.server;
            writer.tcp.middlebox = tampering.start();
            writer.peer.checksPayload = false;
            talk(List.of(world), Talk.BOTH_WAYS, random, 3);
            // A sample that is read before its reader has the link does not count, and a known SYN needs no other.
            world.attachBothEnds();
            talk(List.of(world), Talk.BOTH_WAYS, random, MESSAGES);

            assertOnlyPayloadTookTcp(world, seed);
        }
    }

    @ParameterizedTest
    @MethodSource("stampsAndTalks")
    void aTrueStreamMovesIfThereIsEvidence(Stamps stamps, Talk talk) {
        boolean hasEvidence =
                switch (stamps) {
                    case OWN_OFFSET -> true;
                    case SHARED_OFFSET -> talk != Talk.SILENCE;
                    case NONE -> talk.includes(true);
                };
        for (int seed = 0; seed < SEEDS; seed++) {
            Random random = new Random(seed);
            Simulation world = new Simulation(seed, kind);
            world.useStamps(stamps);
            talk(List.of(world), talk, random, random.nextInt(3));
            world.offer();
            talk(List.of(world), talk, random, MESSAGES);
            world.pass(500);

            for (SimulatedPeer end : List.of(world.client, world.server)) {
                assertThat(end.stream.flags() & StreamFlags.FAST_PATH)
                        .as("seed %d", seed)
                        .isEqualTo(hasEvidence ? StreamFlags.FAST_PATH : 0);
            }
        }
    }

    /** Each of thousands of busy connections may get its turn that rarely. */
    @ParameterizedTest
    @EnumSource(names = {"SHARED_OFFSET", "NONE"})
    void aTrueStreamWithARequestEveryTwentySecondsMovesOnItsFirstLink(Stamps stamps) {
        Simulation world = Simulation.withRoomyTcp(kind);
        world.useStamps(stamps);
        world.offer();
        world.quiesce();
        for (int request = 0; request < 8; request++) {
            world.pass(20_000);
            for (SimulatedPeer writer : List.of(world.client, world.server)) {
                writer.write(64);
                world.quiesce();
                writer.peer.read(64);
            }
        }
        for (SimulatedPeer end : List.of(world.client, world.server)) {
            assertThat(reasons(end)).isEmpty();
            assertThat(end.stream.traffic().sent()).isPositive();
        }
    }

    /** Sends the same messages in each world, whose agents and networks work at random meanwhile. */
    private static void talk(List<Simulation> worlds, Talk talk, Random random, int messages) {
        for (int message = 0; message < 2 * messages; message++) {
            boolean fromClient = message % 2 == 0;
            int length = talk.includes(fromClient) ? 8 + random.nextInt(1 << random.nextInt(10)) : 0;
            List<Runnable> steps = new ArrayList<>();
            long[] ends = new long[worlds.size()];
            for (int i = 0; i < worlds.size(); i++) {
                Simulation world = worlds.get(i);
                SimulatedPeer writer = fromClient ? world.client : world.server;
                long end = writer.written + length;
                ends[i] = end;
                steps.add(() -> {
                    if (writer.written < end) {
                        writer.write((int) (end - writer.written));
                    }
                    world.background(random.nextInt(Simulation.BACKGROUND_CHOICES));
                    writer.peer.read(4096);
                    world.environment.now += 1000;
                });
            }
            for (int step = 0, idle = 0; idle < 60; step++) {
                forbid(step == 3_000_000, "a message never arrives");
                steps.forEach(Runnable::run);
                idle = isSent(worlds, fromClient, ends) ? idle + 1 : 0;
            }
        }
    }

    private static boolean isSent(List<Simulation> worlds, boolean fromClient, long[] ends) {
        for (int i = 0; i < ends.length; i++) {
            SimulatedPeer writer = fromClient ? worlds.get(i).client : worlds.get(i).server;
            if (writer.written < ends[i]
                    || !writer.tcp.isDelivered()
                    || (writer.peer.checksPayload && writer.peer.read < ends[i])) {
                return false;
            }
        }
        return true;
    }

    private static void assertOnlyPayloadTookTcp(Simulation world, int seed) {
        for (SimulatedPeer end : List.of(world.client, world.server)) {
            assertThat(end.tcp.writtenBytes).as("seed %d", seed).isEqualTo(end.written);
            assertThat(end.readFailed || end.writeFailed).isFalse();
        }
    }

    private static List<Reason> reasons(SimulatedPeer end) {
        return end.linkEnds.stream().map(FallbackCause::reason).toList();
    }
}
