package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.pipe.PipeLayout;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.protocol.Simulation.Stamps;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Many streams on one shared link, which all need cuts to be identified. */
@ParameterizedClass
@EnumSource(LinkKind.class)
class CrowdCheckTest {
    private static final int CONNECTIONS = 3 * CountSender.MAX_CUTS_UNDER_WAY;
    private static final int MESSAGE_BYTES = 64;

    private final SimulatedPeers peers;
    private final List<Simulation> crowd = new ArrayList<>();

    CrowdCheckTest(LinkKind kind) {
        peers = new SimulatedPeers(1, kind);
        peers.pipeLayout = new PipeLayout(CONNECTIONS, 48, 200, 128);
    }

    @BeforeEach
    void join() {
        for (long seed = 0; seed < CONNECTIONS; seed++) {
            Simulation world = new Simulation(seed, peers, 4096);
            world.useStamps(Stamps.NONE);
            world.offer();
            world.quiesce();
            crowd.add(world);
        }
    }

    /** No answer comes meanwhile. Returns the streams that were cut, whose last bytes wait under the cork. */
    private List<Simulation> writeAtOnce() {
        crowd.forEach(world -> world.client.write(MESSAGE_BYTES));
        assertThat(crowd).allMatch(world -> world.client.written % MESSAGE_BYTES == 0);
        return crowd.stream()
                .filter(world -> world.client.tcp.unsentBytes() > 0)
                .toList();
    }

    private void deliver() {
        for (Simulation world : crowd) {
            world.quiesce();
            while (world.server.read(MESSAGE_BYTES) || world.client.read(MESSAGE_BYTES)) {
                world.quiesce();
            }
        }
    }

    @Test
    void theStreamsTakeTurnsAndAllMove() {
        assertThat(writeAtOnce()).hasSize(CountSender.MAX_CUTS_UNDER_WAY);
        for (int round = 0; round < 30; round++) {
            deliver();
            writeAtOnce();
        }
        deliver();
        for (Simulation world : crowd) {
            assertThat(world.client.stream.traffic().sent()).isPositive();
            assertThat(world.server.read).isEqualTo(world.client.written);
        }
    }

    /** The last streams wait for minutes, since the first ones take all turns until they have moved. */
    @Test
    void aStreamKeepsItsLinkWhileItWaitsForATurn() {
        for (int round = 0; round < 30; round++) {
            writeAtOnce();
            deliver();
            crowd.forEach(world -> world.server.write(MESSAGE_BYTES));
            for (int sweep = 0; sweep < 40; sweep++) {
                peers.environment.now += Simulation.SWEEP_NANOS;
                deliver();
            }
        }
        for (Simulation world : crowd) {
            assertThat(world.client.linkEnds).isEmpty();
            assertThat(world.client.stream.traffic().sent()).isPositive();
        }
    }

    @Test
    void aStreamThatEndsInACutGivesUpItsTurn() {
        List<Simulation> cut = writeAtOnce();
        cut.get(0).client.stream.abort();
        cut.get(1).client.stream.stayOnTcp(Reason.SWITCHED_OFF);
        assertThat(peers.newest().link().cutsUnderWay).hasValue(cut.size() - 2);
    }
}
