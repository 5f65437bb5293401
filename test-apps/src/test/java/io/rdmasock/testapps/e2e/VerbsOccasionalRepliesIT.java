package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.OccasionalReplies;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceCounts;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class VerbsOccasionalRepliesIT extends OnDevice {
    private static final int CONNECTIONS = 100;
    private static final int REPLIES = 3;

    /** Long enough that the connection never looks like a bulk stream, and that an unused buffer may be given back. */
    private static final int GAP_MILLIS = 2600;

    @Test
    void theHundredthConnectionsLargeRepliesGoByRdmaWrite() throws IOException {
        Gates gates = new Gates(host);
        Pair pair = Pair.start(
                host,
                PREFERRING,
                OccasionalReplies.class,
                gates.argument(),
                "connections=" + CONNECTIONS,
                "replies=" + REPLIES,
                "gapMillis=" + GAP_MILLIS);
        Child server = pair.server();
        pair.client().value("linked");
        DeviceCounts before = host.counts(server);
        gates.open("linked");
        pair.succeed();

        long nearlyAll = REPLIES * OccasionalReplies.LARGE_BYTES * 9L / 10;
        DeviceCounts replies = host.counts(server).since(before);
        assertThat(replies.writeBytes())
                .as("the bytes by RDMA_WRITE, beside %d by SEND", replies.sendBytes())
                .isGreaterThan(nearlyAll);
        assertThat(server.report().count("bytes.rdma.rendezvous.sent")).isGreaterThan(nearlyAll);
        assertThat(pair.client().report().count("bytes.rdma.rendezvous.received"))
                .isGreaterThan(nearlyAll);
        assertThat(pair.client().report().count("connections.rdma")).isEqualTo(CONNECTIONS);
    }
}
