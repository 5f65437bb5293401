package io.rdmasock.core.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Nonce;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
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
class FalsePeerTest {
    private static final Nonce GUESS = new Nonce(1, 2);

    private final Simulation world = new Simulation(1);
    private final SimulatedLink link = SimulatedLink.pair();
    private final Frames stranger = new Frames(link);

    /** The stranger has claimed the connection, and holds neither end of it. */
    private void claim(SimulatedPeer victim) {
        world.links.add(link);
        victim.attach(link.peer, new Terms(victim.equals(world.client), Answer.READY, false));
        world.quiesce();
    }

    private void say(Control control) {
        stranger.send(control);
        world.quiesce();
    }

    private List<Control> heard() throws Violation {
        List<Control> heard = new ArrayList<>();
        for (FrameType type = stranger.receive(0); type != null; type = stranger.receive(0)) {
            assertThat(type).isNotIn(FrameType.DATA, FrameType.WROTE, FrameType.GRANT);
            heard.add(type == FrameType.ACK ? Control.of(type) : stranger.control(type));
        }
        return heard;
    }

    private void assertTheTrueEndsStillTalk() {
        for (SimulatedPeer end : List.of(world.client, world.server)) {
            for (int step = 0; step < 1000 && end.peer.read < 500; step++) {
                world.host.now += TimeUnit.MILLISECONDS.toNanos(10);
                end.write(100);
                world.quiesce();
                end.peer.read(1000);
            }
            assertThat(end.peer.read).isGreaterThanOrEqualTo(500);
        }
    }

    @Test
    void withoutAProofItGetsNoPayloadNoKeyAndInTimeNoLink() throws Violation {
        claim(world.server);
        say(Control.of(FrameType.ASK));
        say(new Control(FrameType.MARK, 1, 0, 0));
        assertTheTrueEndsStillTalk();
        world.host.now += TimeUnit.SECONDS.toNanos(31);
        world.server.serve();
        world.quiesce();
        assertThat(heard()).extracting(Control::type).containsExactly(FrameType.READY, FrameType.ARMED, FrameType.BYE);
        assertThat(world.server.linkEnds).extracting(Cause::reason).containsExactly(Reason.UNPROVEN);
    }

    @Test
    void itsPayloadIsNeverRead() {
        claim(world.server);
        stranger.send(FrameType.DATA, 4, 4);
        world.quiesce();
        assertThat(world.server.linkEnds).extracting(Cause::detail).containsExactly("it sent payload before its proof");
        assertTheTrueEndsStillTalk();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aGuessedOrReplayedProofGetsNothing(boolean replayed) throws Violation {
        Simulation earlier = new Simulation(2);
        earlier.offer();
        List<Nonce> overheard = new ArrayList<>();
        earlier.links.get(0).tap = frame -> {
            if (frame.get(FrameLayout.TYPE) == FrameType.GO.code) {
                overheard.add(Nonce.at(frame, FrameLayout.BODY + Long.BYTES));
            }
        };
        earlier.quiesce();
        claim(world.client);
        say(Control.of(FrameType.ARMED, 1, GUESS));
        world.client.write(10);
        say(Control.of(FrameType.GO, 1, replayed ? overheard.get(0) : GUESS));
        assertThat(heard()).extracting(Control::type).containsExactly(FrameType.MARK, FrameType.PROBE, FrameType.BYE);
        assertThat(world.client.linkEnds).extracting(Cause::detail).containsExactly("its proof was wrong");
    }

    @Test
    void aPeerThatIgnoresMovesHoldsWritesForASmallPartOfTheTime() throws Violation {
        claim(world.client);
        int held = 0;
        for (int millisecond = 0; millisecond < 20_000; millisecond++, world.host.now += 1_000_000) {
            held += world.client.stream.write(new SimulatedPeer.Cursor(ByteBuffer.allocate(1))) == Stream.HELD ? 1 : 0;
            world.quiesce();
            for (int frames = heard().size(); frames > 0; frames--) {
                stranger.freeOldest();
                stranger.requestAck();
            }
            stranger.flush();
        }
        assertThat(held).isBetween(500, 2500);
    }

    /** Even a peer that has proved itself. Buffers check their bounds, so a stray access would throw. */
    @Property(seed = "1")
    void noFrameMakesTheStreamThrowOrHoard(@ForAll Random random) {
        Simulation moved = new Simulation(random.nextLong()).moved();
        int rarity = 1 << random.nextInt(7);
        moved.links.get(0).peer.tap = frame -> {
            if (random.nextInt(rarity) == 0) {
                int at = random.nextInt(Math.min(frame.capacity(), FrameLayout.BODY + 24));
                frame.put(at, (byte)
                        (random.nextBoolean() ? random.nextInt() : at == 0 ? random.nextInt(15) : frame.get(at) + 1));
            }
        };
        for (int step = 0; step < 400; step++) {
            SimulatedPeer end = random.nextBoolean() ? moved.client : moved.server;
            SimulatedPeer.Cursor bytes =
                    new SimulatedPeer.Cursor(ByteBuffer.allocate(1 + random.nextInt(1 << random.nextInt(10))));
            switch (random.nextInt(4)) {
                case 0 -> end.stream.write(bytes);
                case 1 -> end.stream.read(bytes);
                case 2 -> end.stream.sweep();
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
