package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Non-blocking writes under {@code mode=require}, while the link's frames are slow to arrive. On shm they can't be. */
class RequiredMoveTest {
    private static final int WRITE_BYTES = 3001;
    private static final int MAY_WRITE = StreamFlags.WRITABLE | StreamFlags.PLAIN_WRITE;

    private final Simulation world = new Simulation(1, LinkKind.RDMA);

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriterFindsTheSocketFullUntilItHasMoved(boolean isClient) {
        SimulatedPeer writer = writeUntilHeldBack(isClient);

        for (int i = 0; i < 50; i++) {
            world.environment.now += TimeUnit.MILLISECONDS.toNanos(1);
            world.quiesce();
        }
        assertThat(writer.write(WRITE_BYTES)).isTrue();
        do {
            world.quiesce();
        } while (writer.peer.read(WRITE_BYTES));

        assertThat(writer.peer.read).isEqualTo(writer.written);
        assertThat(writer.stream.traffic().sent()).isEqualTo(writer.written - MoveSender.TCP_BYTES_BEFORE_FULL);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aWriterGoesOnOverTcpIfThePeerDoesNotAnswerForASecond(boolean isClient) {
        SimulatedPeer writer = writeUntilHeldBack(isClient);

        for (int sweep = 0; sweep < 3; sweep++) {
            world.environment.now += Simulation.SWEEP_NANOS;
            writer.serve();
            assertThat(writer.stream.flags() & MAY_WRITE).isZero();
        }
        world.environment.now += Simulation.SWEEP_NANOS;
        writer.serve();

        assertThat(writer.stream.flags() & MAY_WRITE).isEqualTo(StreamFlags.PLAIN_WRITE);
        assertThat(writer.write(WRITE_BYTES)).isTrue();
        assertThat(writer.stream.tcpBytesWritten()).isEqualTo(writer.written);
    }

    private SimulatedPeer writeUntilHeldBack(boolean isClient) {
        openLinkAndDeliverOnlyReady();
        SimulatedPeer writer = isClient ? world.client : world.server;
        writer.blocks = false;
        while (writer.written < 2 * MoveSender.TCP_BYTES_BEFORE_FULL && writer.write(WRITE_BYTES)) {
            while (writer.tcp.deliver(WRITE_BYTES) || writer.peer.serve() || writer.peer.read(WRITE_BYTES)) {}
        }
        assertThat(writer.written).isEqualTo(MoveSender.TCP_BYTES_BEFORE_FULL);
        assertThat(writer.stream.flags() & MAY_WRITE).isZero();
        return writer;
    }

    private void openLinkAndDeliverOnlyReady() {
        world.requiresLinks = true;
        world.peers.deliversMeanwhile = false;
        world.attachBothEnds();
        while (world.peers.newest().peer.deliver()) {}
        world.client.stream.poll();
    }
}
