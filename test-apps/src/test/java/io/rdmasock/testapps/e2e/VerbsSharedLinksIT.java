package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class VerbsSharedLinksIT extends InLab {
    private static final int CONNECTIONS = 2000;

    @Test
    void twoThousandConnectionsShareAFewQueuePairsAndSurviveACut() throws IOException {
        // With an emulated core, the agent's thread can be kept waiting for seconds while the connections join.
        Jvm jvm = jvm(Jdk.CURRENT, Jvm.EVERYTHING).flags("-Drdmasock.stall-timeout=8s");
        Crowd crowd = Crowd.start(new Pair.Side(lab.first, jvm), new Pair.Side(lab.second, jvm), CONNECTIONS, 1);
        crowd.pair().client().awaitThat("left TCP", () -> {
            Guest.Packets before = lab.second.packets();
            crowd.goesOn();
            Guest.Packets sent = lab.second.packets().since(before);
            return sent.tcp() == 0 && sent.roce() > 0;
        });
        for (Guest guest : lab.both()) {
            assertThat(guest.shell("rdma resource show qp").lines().filter(line -> line.contains("type RC")))
                    .hasSizeBetween(1, 8);
        }
        lab.second.cutRoce();
        try {
            crowd.goesOn();
            crowd.ends();
        } finally {
            lab.second.mendRoce();
        }
        AgentReport report = crowd.pair().client().report();
        assertThat(report.count("connections.rdma")).isEqualTo(CONNECTIONS);
        assertThat(report.count("sharedLinks.sent")).isGreaterThan((CONNECTIONS - 8L) * Crowd.REQUEST_BYTES);
        assertThat(report.count("movedBack.stalled.count") + report.count("movedBack.link-failed.count"))
                .isGreaterThanOrEqualTo(CONNECTIONS);
    }
}
