package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.simulation.SimulatedLink;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.wire.Commit;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Moves of a stream whose writer never pauses for the peer's answer. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class MoveAheadTest {
    private final LinkKind kind;

    MoveAheadTest(LinkKind kind) {
        this.kind = kind;
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 5, 50})
    void aStreamMovesThoughEachFrameTakesManyWritesToArrive(int writesPerFrame) {
        Simulation world = Simulation.withRoomyTcp(kind);
        world.client.blocks = false;
        world.peers.deliversMeanwhile = false;
        world.attachBothEnds();
        for (int write = 1; write <= 150_000 && !isOnLink(world); write++) {
            boolean mayBeRefused = world.client.written >= MoveSender.TCP_BYTES_BEFORE_FULL;
            assertThat(world.client.write(10) || mayBeRefused)
                    .as("write %d", write)
                    .isTrue();
            world.environment.now += 100_000;
            do {
                world.server.serve();
            } while (world.client.tcp.deliver(100) || world.server.tcp.deliver(100) || world.server.read(100));
            world.client.serve();

            for (SimulatedLink end : List.of(world.peers.newest(), world.peers.newest().peer)) {
                end.serve();
                if (write % writesPerFrame == 0) {
                    end.deliver();
                }
            }
        }
        assertThat(isOnLink(world)).isTrue();
    }

    /** Each end writes as soon as it has read, and is served only while a read finds nothing. */
    @Test
    void requestsAndRepliesCarryTheCheckAndBothMovesInAFewRoundTrips() {
        Simulation world = Simulation.withRoomyTcp(kind);
        world.mayRequireLinks = false;
        world.useStamps(Simulation.Stamps.OWN_OFFSET);
        world.peers.deliversMeanwhile = false;
        roundTrip(world);
        world.attachBothEnds();

        int trips = 0;
        while (trips < 100 && !(isOnLink(world) && world.server.stream.traffic().sent() > 0)) {
            roundTrip(world);
            trips++;
        }

        assertThat(trips).isBetween(1, 6);
    }

    private static void roundTrip(Simulation world) {
        for (SimulatedPeer writer : List.of(world.client, world.server)) {
            assertThat(writer.write(64)).isTrue();
            for (int polls = 0; writer.peer.read < writer.written; polls++) {
                assertThat(polls).isLessThan(10);
                world.environment.now += 10_000;
                writer.tcp.deliver(1000);
                world.peers.quiesce();
                if (polls > 0) {
                    writer.serve();
                    writer.peer.serve();
                }
                writer.peer.read(64);
            }
        }
    }

    @Test
    void aBulkStreamWaitsForItsMoveButNotForLong() {
        Simulation world = new Simulation(1, new SimulatedPeers(1, kind), 16 << 20);
        world.mayRequireLinks = false;
        world.useStamps(Simulation.Stamps.OWN_OFFSET);
        world.client.blocks = false;
        world.peers.deliversMeanwhile = false;
        world.attachBothEnds();
        world.peers.quiesce();
        world.server.serve();
        world.peers.quiesce();
        world.client.serve();

        // The server is not served again, so no answer comes.
        while (world.client.write(4096)) {}
        assertThat(world.client.written).isEqualTo(MoveSender.TCP_BYTES_BEFORE_FULL);

        for (int millis = 0; millis < 30; millis++) {
            world.environment.now += 1_000_000;
            world.client.serve();
        }
        while (world.client.write(4096)) {}
        assertThat(world.client.written).isEqualTo(16 << 20);
    }

    @Test
    void aStreamMovesThoughItKeepsTcpFull() {
        Simulation world = new Simulation(1, kind);
        world.client.blocks = false;
        while (world.client.write(4096)) {}
        world.offer();
        for (int step = 0; step < 20_000 && !isOnLink(world); step++) {
            world.environment.now += 1_000;
            world.client.tcp.deliver(Commit.BYTES);
            world.client.write(4096);
            world.server.read(4096);
            // Everything but the delivery of the client's TCP bytes.
            for (int choice = 1; choice < Simulation.BACKGROUND_CHOICES; choice++) {
                world.background(choice);
            }
        }
        assertThat(isOnLink(world)).isTrue();
    }

    private static boolean isOnLink(Simulation world) {
        return world.client.stream.traffic() != null
                && world.client.stream.traffic().sent() > 0;
    }
}
