package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A link's other end that sends what it likes. */
class UntrustedPeerTest {
    private static final Nonce GUESS = new Nonce().set(1, 2);

    private final Simulation world = new Simulation(1);
    private final SimulatedLink link = SimulatedLink.pair();
    private final FrameChannel stranger = new FrameChannel(link);

    /** The stranger has claimed the connection, and holds neither end of it. */
    private void claim(SimulatedPeer victim) {
        world.links.add(link);
        victim.attach(link.peer, new LinkParameters(victim.equals(world.client), true, false));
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
    private void passCheckAsListener() throws ProtocolViolation {
        say(FrameType.READY, world.server.tcp.synStamp, 0);
        say(FrameType.COUNT, 0, 0);
        say(FrameType.COUNTED, 0, 0);
        assertThat(heard()).startsWith(FrameType.COUNT).contains(FrameType.COUNTED, FrameType.COMPARED);
        while (stranger.freed() != stranger.arrived()) {
            stranger.freeOldest();
        }
        say(FrameType.COMPARED, 1, 0);
        say(FrameType.DIGEST, 0, 0);
    }

    private List<FrameType> heard() throws ProtocolViolation {
        List<FrameType> heard = new ArrayList<>();
        for (FrameType type = stranger.receive(0); type != null; type = stranger.receive(0)) {
            assertThat(type).isNotIn(FrameType.DATA, FrameType.WROTE, FrameType.GRANT);
            heard.add(type);
        }
        return heard;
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
    void withoutAProofItGetsNoPayloadNoKeyAndInTimeNoLink() throws ProtocolViolation {
        claim(world.server);
        say(FrameType.ASK, 0, 0);
        say(FrameType.MARK, 1, 0);
        assertTheTrueEndsStillTalk();
        world.environment.now += TimeUnit.SECONDS.toNanos(31);
        world.server.serve();
        world.quiesce();
        assertThat(heard())
                .containsExactly(FrameType.READY, FrameType.COUNT, FrameType.PROBE, FrameType.ARMED, FrameType.BYE);

        assertThat(world.server.linkEnds).extracting(FallbackCause::reason).containsExactly(Reason.UNPROVEN);
    }

    @ParameterizedTest
    @ValueSource(longs = {100_000, 1L << 40, Long.MAX_VALUE})
    void offsetsThatTheStreamNeverReachesDoNotKeepItOnTcp(long offset) {
        for (int attempt = 0; attempt < 4; attempt++) {
            SimulatedLink claimed = SimulatedLink.pair();
            world.links.add(claimed);
            world.server.attach(claimed.peer, new LinkParameters(false, true, false));
            new FrameChannel(claimed).sendControl(FrameType.MARK, 1, offset - 1000L * attempt, 0);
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
        boolean[] isMarked = {false};
        Simulation roomy = Simulation.withRoomyTcp();
        roomy.offer();
        roomy.links.get(0).peer.tap = frame -> isMarked[0] |= frame.get(FrameLayout.TYPE) == FrameType.MARK.code;
        for (int round = 0; round < 1000; round++) {
            if (isMarked[0] && roomy.client.written == 0) {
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
        roomy.client.serve();
        roomy.server.serve();
        assertThat(roomy.client.stream.tcpBytesWritten()).isGreaterThan(roomy.client.written);

        roomy.links.add(link);
        roomy.server.attach(link.peer, new LinkParameters(false, true, false));
        stranger.sendControl(FrameType.MARK, 1, 0, 0);
        link.deliver();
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
        stranger.send(FrameType.DATA, 4, 4);
        world.quiesce();
        assertThat(world.server.linkEnds)
                .extracting(FallbackCause::detail)
                .containsExactly("it sent payload before its proof");
        assertTheTrueEndsStillTalk();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGuessedOrReplayedProofGetsNothing(boolean replayed) throws ProtocolViolation {
        Simulation earlier = new Simulation(2);
        earlier.offer();
        List<Nonce> overheard = new ArrayList<>();
        earlier.links.get(0).tap = frame -> {
            if (frame.get(FrameLayout.TYPE) == FrameType.GO.code) {
                overheard.add(new Nonce().readFrom(frame, FrameLayout.BODY + Long.BYTES));
            }
        };
        earlier.quiesce();
        claim(world.client);
        passCheckAsListener();
        say(FrameType.ARMED, 1, GUESS);
        world.client.write(10);
        say(FrameType.GO, 1, replayed ? overheard.get(0) : GUESS);
        assertThat(heard()).containsExactly(FrameType.DIGEST, FrameType.MARK, FrameType.BYE);

        assertThat(world.client.linkEnds).extracting(FallbackCause::detail).containsExactly("its proof was wrong");
    }

    @Test
    void aPeerThatIgnoresMovesNeverHoldsAWrite() throws ProtocolViolation {
        claim(world.client);
        passCheckAsListener();
        int marks = 0;
        for (int millisecond = 0; millisecond < 5000; millisecond++, world.environment.now += 1_000_000) {
            assertThat(world.client.write(1)).isTrue();
            world.quiesce();
            world.server.read(1);
            for (FrameType type : heard()) {
                marks += type == FrameType.MARK ? 1 : 0;
                stranger.freeOldest();
                stranger.requestAck();
            }
            stranger.flush();
        }
        assertThat(marks).isBetween(2, 20);
        assertThat(world.server.read).isEqualTo(5000);
    }

    /** Even a peer that has proved itself. Buffers check their bounds, so a stray access would throw. */
    @Property(seed = "1")
    void noFrameMakesTheStreamThrowOrHoard(@ForAll Random random) {
        Simulation moved = new Simulation(random.nextLong()).moved();
        moved.links.get(0).isTamperedWith = true;
        moved.links.get(0).peer.isTamperedWith = true;
        int rarity = 1 << random.nextInt(7);
        moved.links.get(0).peer.tap = frame -> {
            if (random.nextInt(rarity) == 0) {
                int at = random.nextInt(Math.min(frame.capacity(), FrameLayout.BODY + 24));
                frame.put(at, (byte)
                        (random.nextBoolean()
                                ? random.nextInt()
                                : at == 0 ? random.nextInt(FrameType.values().length + 1) : frame.get(at) + 1));
            }
        };
        for (int step = 0; step < 400; step++) {
            SimulatedPeer end = random.nextBoolean() ? moved.client : moved.server;
            SimulatedPeer.Cursor bytes =
                    new SimulatedPeer.Cursor(ByteBuffer.allocate(1 + random.nextInt(1 << random.nextInt(10))));
            switch (random.nextInt(4)) {
                case 0 -> end.stream.write(bytes, true);
                case 1 -> end.stream.read(bytes);
                case 2 -> end.stream.checkLink(1);
                default -> {
                    for (int i = 0; i < 20; i++) {
                        moved.background(random.nextInt(Simulation.BACKGROUND_CHOICES));
                    }
                }
            }
        }
        assertThat(moved.server.stream.available()).isLessThan(400 * 512);
    }
}
