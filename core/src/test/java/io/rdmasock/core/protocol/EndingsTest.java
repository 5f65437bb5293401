package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Orders of events at the end of a moved stream that seeds do not reach. */
class EndingsTest {
    private final Simulation world = new Simulation(1).moved();
    private final StreamProtocol client = world.client.stream;

    private void exitClient() {
        client.exit();
        world.quiesce();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void exitSendsItsFinEarlyUnlessTheApplicationAskedForAReset(boolean abortive) {
        exitClient();
        world.client.tcp.hasZeroLinger = abortive;
        assertThat(client.finishExit()).isEqualTo(StreamProtocol.Ending.CLOSE);
        world.quiesce();
        world.server.read(1);
        assertThat(world.server.sawEnd).isEqualTo(!abortive);
    }

    @Test
    void exitWithUnreadBytesIsAReset() {
        world.server.write(10);
        world.quiesce();
        exitClient();
        assertThat(client.finishExit()).isEqualTo(StreamProtocol.Ending.RESET);
    }

    @Test
    void theFastPathStaysShutUntilAControlFrameHasBeenActedOn() {
        world.server.stream.leave(FallbackCause.of(Reason.IDLE));
        world.links.get(0).peer.deliver();
        Source bytes = new SimulatedPeer.Cursor(ByteBuffer.allocate(1));
        FastPath fastPath = client.fastPath();
        assertThat(List.of(fastPath.write(bytes), fastPath.write(bytes))).containsOnly((long) FastPath.SLOW_PATH);
    }
}
