package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.link.simulation.Cursor;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A link's other end that sends what it likes. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class UntrustedPeerTest {
    private static final Nonce GUESS = new Nonce().set(1, 2);

    private Simulation world;
    private final LinkKind kind;
    private LinkStream stranger;

    UntrustedPeerTest(LinkKind kind) {
        this.kind = kind;
        world = new Simulation(1, kind);
    }

    /** The stranger has claimed the connection, and holds neither end of it. */
    private void claim(SimulatedPeer victim) {
        stranger = world.attachToStranger(victim, false);
        world.quiesce();
    }

    private void say(FrameType type, long move, long offset) {
        say(type, move, new Nonce().set(offset, 0));
    }

    private void say(FrameType type, long move, Nonce nonce) {
        stranger.sendControl(type, move, nonce);
        world.quiesce();
    }

    /** Takes the stranger as far as the client's first MARK, with the SYN's timestamp that only the server knows. */
    private void passCheckAsListener() {
        say(FrameType.READY, world.server.tcp.synStamp, 0);
        say(FrameType.COUNT, 0, 0);
        say(FrameType.COUNTED, 0, 0);
        assertThat(heard()).startsWith(FrameType.COUNT).contains(FrameType.COUNTED, FrameType.COMPARED);
        say(FrameType.COMPARED, 1, 0);
        say(FrameType.DIGEST, 0, 0);
    }

    private List<FrameType> heard() {
        List<FrameType> heard = new ArrayList<>();
        for (ControlFrame frame = new ControlFrame(); stranger.takeControl(frame); ) {
            heard.add(frame.type());
        }
        stranger.poll();
        assertThat(stranger.link.failure()).isNull();
        return heard;
    }

    private ByteBuffer takeCommit() {
        ByteBuffer commit = ByteBuffer.allocate(Commit.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        assertThat(world.server.tcp.read(commit, 0, Commit.BYTES)).isEqualTo(Commit.BYTES);
        return commit;
    }

    private void assertTheTrueEndsStillTalk() {
        for (SimulatedPeer end : List.of(world.client, world.server)) {
            for (int step = 0; step < 1000 && end.peer.read < 500; step++) {
                world.environment.now += TimeUnit.MILLISECONDS.toNanos(10);
                end.write(100);
                world.quiesce();
                end.peer.read(1000);
            }
            assertThat(end.peer.read).isGreaterThanOrEqualTo(500);
        }
    }

    @Test
    void withoutAProofItGetsNoPayloadAndInTimeNoLink() {
        claim(world.server);

        say(FrameType.MARK, 1, 0);
        assertTheTrueEndsStillTalk();
        world.environment.now += TimeUnit.SECONDS.toNanos(31);
        world.server.serve();
        world.quiesce();
        assertThat(heard()).containsExactly(FrameType.READY, FrameType.COUNT, FrameType.ARMED, FrameType.BYE);

        assertThat(world.server.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.UNPROVEN);
        assertThat(stranger.unread()).isZero();
    }

    @ParameterizedTest
    @ValueSource(longs = {100_000, 1L << 40, Long.MAX_VALUE})
    void offsetsThatTheStreamNeverReachesDoNotKeepItOnTcp(long offset) {
        for (int attempt = 0; attempt < 4; attempt++) {
            LinkStream claimed = world.attachToStranger(world.server, false);
            claimed.sendControl(FrameType.MARK, 1, offset - 1000L * attempt, 0);
            world.quiesce();
            claimed.close();
            world.quiesce();
        }
        assertThat(world.server.linkEnds).hasSize(4);
        assertTheTrueEndsStillTalk();

        world.moved();
        long read = world.server.read;
        world.client.write(10);
        world.quiesce();
        while (world.server.read(1000)) {}
        assertThat(world.server.read).isGreaterThan(read).isEqualTo(world.client.written);
        assertThat(world.server.stream.traffic().received()).isEqualTo(10);
    }

    @Test
    void itsMarkDoesNotHideTheTrueSendersCommit() {
        // The true client commits behind bytes that are still on their way, and then its link dies.
        Simulation roomy = Simulation.withRoomyTcp(kind);
        roomy.attachBothEnds();
        for (int round = 0; round < 1000; round++) {
            if (roomy.client.protocol.move.step() == MoveSender.Step.MARKED && roomy.client.written == 0) {
                roomy.client.blocks = false;
                roomy.client.write(100);
            }
            roomy.environment.now += TimeUnit.MICROSECONDS.toNanos(100);
            for (int choice = 2; choice < Simulation.BACKGROUND_CHOICES; choice++) {
                roomy.background(choice);
            }
        }
        assertThat(roomy.client.written).isEqualTo(100);
        roomy.breakLink(3);
        roomy.peers.quiesce();
        roomy.client.serve();
        roomy.server.serve();
        assertThat(roomy.client.stream.tcpBytesWritten()).isGreaterThan(roomy.client.written);

        roomy.attachToStranger(roomy.server, false).sendControl(FrameType.MARK, 1, 0, 0);
        roomy.peers.quiesce();
        roomy.server.stream.poll();
        roomy.quiesce();
        roomy.client.write(100);
        roomy.quiesce();
        while (roomy.server.read(1000)) {}
        assertThat(roomy.server.read).isEqualTo(200);
    }

    @Test
    void itsPayloadIsNeverRead() {
        claim(world.server);
        stranger.allowWrites();
        assertThat(stranger.write((Source) new Cursor(ByteBuffer.allocate(4)))).isEqualTo(4);
        world.quiesce();
        assertThat(world.server.stream.available()).isZero();
        if (kind == LinkKind.RDMA) {
            assertThat(world.server.linkEnds)
                    .extracting(FallbackCause::detail)
                    .containsExactly("it sent payload before its proof");
        }
        assertTheTrueEndsStillTalk();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGuessedOrReplayedProofGetsNothing(boolean replayed) {
        claim(world.client);
        passCheckAsListener();
        say(FrameType.ARMED, 1, GUESS);
        Nonce overheard = new Nonce().readFrom(takeCommit(), Commit.SENDERS_NONCE);

        world = new Simulation(2, kind);
        claim(world.client);
        passCheckAsListener();
        say(FrameType.ARMED, 1, GUESS);
        world.client.write(10);
        say(FrameType.GO, 1, replayed ? overheard : GUESS);
        assertThat(heard()).containsExactly(FrameType.DIGEST, FrameType.MARK, FrameType.BYE);
        if (kind == LinkKind.RDMA) {
            assertThat(stranger.unread()).isZero();
        }

        assertThat(world.client.linkEnds).extracting(FallbackCause::detail).containsExactly("its proof was wrong");
    }

    @Test
    void aPeerThatIgnoresMovesNeverHoldsAWrite() {
        claim(world.client);
        passCheckAsListener();
        int marks = 0;
        for (int millisecond = 0; millisecond < 5000; millisecond++, world.environment.now += 1_000_000) {
            assertThat(world.client.write(1)).isTrue();
            world.quiesce();
            world.server.read(1);
            for (FrameType type : heard()) {
                marks += type == FrameType.MARK ? 1 : 0;
            }
        }
        assertThat(marks).isBetween(2, 20);
        assertThat(world.server.read).isEqualTo(5000);
    }

    /** Even a peer that has proved itself. Buffers check their bounds, so a stray access would throw. */
    @Test
    void nothingThatThePeerSendsMakesAStreamThrowOrHoard() {
        for (long seed = 0; seed < Integer.getInteger("seeds", 10_000) / 10; seed++) {
            Random random = new Random(seed);
            SimulatedPeers peers = new SimulatedPeers(seed, kind);
            List<Simulation> worlds =
                    List.of(new Simulation(seed, peers).moved(), new Simulation(~seed, peers).moved());
            if (kind == LinkKind.RDMA) {
                peers.queuePair().peer.tamperAtRandom(random, 1 << random.nextInt(7));
            }
            try {
                for (int step = 0; step < 400; step++) {
                    act(worlds.get(random.nextInt(2)), random);
                }
                for (Simulation each : worlds) {
                    assertThat(each.server.stream.available()).isLessThan(400 * 512);
                    each.client.stream.abort();
                    each.server.stream.abort();
                }
                peers.assertNothingLeaks();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed + ": " + e.getMessage(), e);
            }
        }
    }

    private static void act(Simulation world, Random random) {
        SimulatedPeer end = random.nextBoolean() ? world.client : world.server;
        Cursor bytes = new Cursor(ByteBuffer.allocate(1 + random.nextInt(1 << random.nextInt(10))));
        if (end.hasLink() && random.nextInt(40) == 0) {
            FrameType type = FrameType.of((byte) (1 + random.nextInt(FrameType.values().length)));
            end.link.sendControl(
                    type, random.nextInt(4) - 1, random.nextInt(3), random.nextLong() >> random.nextInt(64));
        }
        switch (random.nextInt(4)) {
            case 0 -> end.stream.write(bytes, true);
            case 1 -> end.stream.read(bytes);
            case 2 -> end.stream.checkLink(1);
            default -> {
                for (int i = 0; i < 20; i++) {
                    world.background(random.nextInt(Simulation.BACKGROUND_CHOICES));
                }
            }
        }
    }
}
