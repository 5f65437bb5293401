package io.rdmasock.core.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Orders of events at the end of a moved stream that seeds do not reach. */
class EndingsTest {
    private final Simulation world = new Simulation(1).moved();
    private final Stream client = world.client.stream;

    private void exitClient() {
        client.exit();
        world.quiesce();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void exitSendsItsFinEarlyUnlessTheApplicationAskedForAReset(boolean abortive) {
        exitClient();
        assertThat(client.finishExit(() -> abortive)).isEqualTo(Stream.Ending.CLOSE);
        world.quiesce();
        world.server.read(1);
        assertThat(world.server.sawEnd).isEqualTo(!abortive);
    }

    @Test
    void exitWithUnreadBytesIsAReset() {
        world.server.write(10);
        world.quiesce();
        exitClient();
        assertThat(client.finishExit(() -> false)).isEqualTo(Stream.Ending.RESET);
    }

    @Test
    void theShortWayStaysShutUntilAControlFrameHasBeenActedOn() {
        world.server.stream.leave(Cause.of(Reason.IDLE));
        world.links.get(0).peer.deliver();
        Source bytes = new SimulatedPeer.Cursor(ByteBuffer.allocate(1));
        Cruise cruise = client.cruise();
        assertThat(List.of(cruise.write(bytes), cruise.write(bytes))).containsOnly((long) Cruise.DETOUR);
    }
}
