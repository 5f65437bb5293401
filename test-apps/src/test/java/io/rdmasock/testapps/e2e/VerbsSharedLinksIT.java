package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class VerbsSharedLinksIT extends OnDevice {
    private static final int CONNECTIONS = 2000;

    @Test
    void twoThousandConnectionsShareAFewQueuePairsAndSurviveACut() throws IOException {
        shareAndCut(new DeviceFabric(host));
    }

    static void shareAndCut(Fabric fabric) throws IOException {
        // On a slow or busy core, the agent's thread can be kept waiting for seconds while the connections join.
        Jvm jvm = fabric.jvm(Jdk.CURRENT, Jvm.EVERYTHING).flags("-Drdmasock.stall-timeout=8s");
        Crowd crowd = Crowd.start(
                new Pair.Side(fabric.serverHost(), jvm), new Pair.Side(fabric.clientHost(), jvm), CONNECTIONS, 1);
        Child client = crowd.pair().client();
        client.awaitThat("left TCP", () -> {
            long before = fabric.rdmaPackets(client);
            return crowd.goesOnAndCountsSocketsOnTcp() == 0 && fabric.rdmaPackets(client) > before;
        });
        for (Child end : crowd.pair().both()) {
            assertThat(fabric.connectedQueuePairs(end, 0)).isBetween(1L, 8L);
        }
        fabric.cut(fabric.clientHost(), 0);
        try {
            crowd.goesOn();
            crowd.ends();
        } finally {
            fabric.mend(fabric.clientHost(), 0);
        }
        AgentReport report = client.report();
        assertThat(report.count("connections.rdma")).isEqualTo(CONNECTIONS);
        assertThat(report.count("sharedLinks.sent")).isGreaterThan((CONNECTIONS - 8L) * Crowd.REQUEST_BYTES);
        assertThat(report.count("movedBack.stalled.count") + report.count("movedBack.link-failed.count"))
                .isGreaterThanOrEqualTo(CONNECTIONS);
    }
}
