package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.apps.Draining;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Containers;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A new listener gets links while the server before it drains a connection, which keeps its own link. */
class RestartIT extends OnDevice {
    private static final String WILDCARD = "0.0.0.0";

    private enum Successor {
        OTHER_PROCESS,
        SAME_PROCESS,
        /** Another process, which listens with SO_REUSEPORT before the old listener closes. */
        OVERLAPPING
    }

    @ParameterizedTest
    @CsvSource({
        "shm,  OTHER_PROCESS, false, false, true",
        "rdma, OTHER_PROCESS, true,  true,  true",
        "shm,  SAME_PROCESS,  false, true,  false",
        "rdma, SAME_PROCESS,  false, true,  true",
        "rdma, OVERLAPPING,   false, false, false"
    })
    void onOneHost(String link, Successor successor, boolean oldIsWildcard, boolean newIsWildcard, boolean sharesLinks)
            throws IOException {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, requiring(link) + "set shared-links " + sharesLinks)
                .flags("-XX:TieredStopAtLevel=1");
        String oldHost = oldIsWildcard ? WILDCARD : host.address();
        String newHost = newIsWildcard ? WILDCARD : host.address();
        assertBothHaveLinks(link, restart(host, jvm, jvm, successor, oldHost, newHost));
    }

    @Test
    void betweenContainers() throws IOException {
        assumeTrue(Containers.areAvailable(), "only root can run programs as other users");
        try (Containers containers = new Containers(Project.AGENT)) {
            Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED + Containers.RULES);
            Jvm server = containers.in(containers.server, jvm, "rw", false);
            Jvm client = containers.in(containers.client, jvm, "ro", false);
            assertBothHaveLinks(
                    "shm",
                    restart(containers, server, client, Successor.OTHER_PROCESS, WILDCARD, containers.address()));
        }
    }

    private static void assertBothHaveLinks(String link, AgentReport client) {
        assertThat(client.count("connections." + link)).isEqualTo(2);
        assertThat(client.share(link)).isGreaterThan(0.95);
        assertThat(client.json().getAsJsonObject("movedBack").keySet()).isSubsetOf("closed", "exited");
    }

    private static AgentReport restart(
            TestHost on, Jvm server, Jvm client, Successor successor, String oldHost, String newHost)
            throws IOException {
        Gates gates = new Gates(on);
        String manner =
                switch (successor) {
                    case OTHER_PROCESS -> "plain";
                    case SAME_PROCESS -> "again=" + newHost;
                    case OVERLAPPING -> "reusePort";
                };
        Child old = server.start(on, Draining.class, "host=" + oldHost, manner, gates.argument());
        String port = old.value("port");
        Child caller = client.start(on, Draining.class, "host=" + on.address(), "port=" + port, gates.argument());
        caller.value("second");
        if (successor != Successor.OVERLAPPING) {
            gates.open("drain");
            old.value("draining");
        }
        Child next = successor == Successor.SAME_PROCESS
                ? old
                : server.start(on, Draining.class, "host=" + newHost, "successorAt=" + port, manner);
        next.value("successor");
        if (on instanceof DeviceHost) {
            // On a busy machine, RDMA's libraries can take longer to load than a required connect waits.
            Commands commands = new Commands(on, Jdk.CURRENT);
            next.awaitThat(
                    "answered", () -> commands.start("stat", "" + next.pid()).status() == 0);
        }
        gates.open("drain");
        old.value("draining");
        gates.open("second");
        AgentReport report = caller.succeed().report();
        old.succeed();
        next.succeed();
        return report;
    }
}
