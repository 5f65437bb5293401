package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Orders of events at the end of a moved stream that seeds do not reach. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class EndingsTest {
    private final Simulation world;
    private final StreamProtocol client;

    EndingsTest(LinkKind kind) {
        world = new Simulation(1, kind).moved();
        client = world.client.stream;
    }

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
        world.peers.newest().peer.deliver();
        LinkStream link = world.client.link;
        link.poll();
        assertThat(List.of(link.tryWrite(new byte[1], 0, 1), link.tryWrite(new byte[1], 0, 1)))
                .containsOnly(false);
        assertThat(FastPath.read(link, ByteBuffer.allocate(1))).isEqualTo(FastPath.SLOW_PATH);
    }
}
