package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Hosts with Soft-RoCE on the first cable, and software iWARP on the second. */
@Tag("full")
class LabIwarpIT extends InLab {
    private static final int ROUNDS = 200;
    private static final String RULES = "connect * * mode=require iwarp-port=7471\nbind * * iwarp-port=7471";
    private static final String PORT_RANGE = "/proc/sys/net/ipv4/ip_local_port_range";

    @BeforeEach
    void addDevices() throws IOException {
        for (Guest guest : lab.both()) {
            guest.addDevice("siw", 1);
        }
    }

    @AfterEach
    void removeDevices() throws IOException {
        for (Guest guest : lab.both()) {
            guest.endChildren();
            guest.removeDevice("siw1");
        }
    }

    @Test
    void aDualStackListenerTakesLinksOnBothKindsOfDevice() throws IOException {
        Jvm jvm = jvm(Jdk.CURRENT, RULES);
        Child server = jvm.start(lab.first, Many.class, "host=0.0.0.0");
        Child client = jvm.start(
                        lab.second,
                        Many.class,
                        "port=" + server.value("port"),
                        "hosts=" + lab.first.address(1) + "," + lab.first.address(0),
                        "rounds=" + ROUNDS)
                .succeed();
        assertThat(client.report().count("connections.rdma")).isEqualTo(2);
        assertThat(client.report().share("rdma")).isGreaterThan(0.9);
    }

    /** siw's library refuses a queue that starts at this offset, so one that is made earlier has to cover it. */
    private static void assertRefusedOffsetIsCovered(Child client) throws IOException {
        long refused = 0x90000;
        // Each line starts with a mapping's addresses, its rights and its offset.
        List<String> queues = lab.second
                .shell("grep /dev/infiniband/uverbs /proc/" + client.pid() + "/maps")
                .lines()
                .toList();
        assertThat(queues).hasSizeGreaterThan(1).anySatisfy(line -> {
            String[] words = line.split(" ", -1);
            String[] range = words[0].split("-", -1);
            assertThat(Long.parseLong(words[2], 16)).isZero();
            assertThat(Long.parseLong(range[1], 16) - Long.parseLong(range[0], 16))
                    .isGreaterThan(refused);
        });
    }

    /** A quarter of the ephemeral ports are taken, so all but one in 10,000 runs meet one of them. */
    @Test
    void linksAvoidSourcePortsThatTcpUsesAndTheOffsetThatSiwRefuses() throws IOException {
        int links = 32;
        Gates gates = new Gates(lab.second);
        Jvm jvm = jvm(Jdk.CURRENT, "set shared-links false\n" + RULES);
        Child server = jvm.start(lab.first, Many.class, "host=" + lab.first.address(1));
        String usualRange = lab.second.shell("cat " + PORT_RANGE).strip();
        lab.second
                .start(
                        "perl",
                        "-MIO::Socket::INET",
                        "-e",
                        "@s = map { IO::Socket::INET->new(LocalPort => 20000 + 4 * $_, Listen => 1) or die } 0 .. 199;"
                                + " $| = 1; print \"taken 200\\n\"; sleep")
                .value("taken");
        lab.second.shell("echo 20000 20799 >" + PORT_RANGE);
        try {
            Child client = jvm.start(
                    lab.second,
                    Many.class,
                    "port=" + server.value("port"),
                    "host=" + lab.first.address(1),
                    "open=" + (links - 1),
                    gates.argument());
            client.value("resting");
            assertRefusedOffsetIsCovered(client);
            gates.open("resting");
            assertThat(client.succeed().report().count("connections.rdma")).isEqualTo(links);
        } finally {
            lab.second.shell("echo " + usualRange + " >" + PORT_RANGE);
        }
    }

    /** siw makes its TCP connection within rdma_connect, and the reactor takes every command. */
    @Test
    void aConnectThatHangsLeavesTheReactorFree() throws IOException {
        String rule = " sport 7471 blackhole";
        String connecting = "ss -Htn state syn-sent dport = 7471";
        lab.first.shell("ip rule add" + rule);
        try {
            Flow flow = fabric.startFlow(
                    jvm(Jdk.CURRENT, RULES.replace("mode=require", "")), "host=" + lab.first.address(1));
            Child client = flow.pair().client();
            client.awaitThat(
                    "made an offer", () -> !lab.second.shell(connecting).isEmpty());

            Child stat = new Commands(lab.second, Jdk.CURRENT).start("stat", "" + client.pid());

            assertThat(stat.succeed().out()).contains(lab.first.address(1));
            assertThat(lab.second.shell(connecting)).isNotEmpty();
            flow.endsIntact();
        } finally {
            lab.first.shell("ip rule delete" + rule);
        }
    }

    @Test
    void aServerWithoutTheAgentSeesNoStrayConnection() throws IOException {
        // The server never accepts, so its queue holds every connection that reached its port.
        Child server = lab.first.start(
                "perl",
                "-MIO::Socket::INET",
                "-e",
                "$s = IO::Socket::INET->new(LocalPort => 9092, Listen => 100) or die; $| = 1; print \"port 9092\\n\"; sleep");
        String[] arguments = {"port=" + server.value("port"), "host=" + lab.first.address(1)};
        Child leftAlone = jvm(Jdk.CURRENT, Jvm.REQUIRED).start(lab.second, Many.class, arguments);
        Child withPort =
                jvm(Jdk.CURRENT, "connect * * mode=require iwarp-port=7471").start(lab.second, Many.class, arguments);
        assertThat(List.of(leftAlone.status(), withPort.status())).containsOnly(1);
        assertThat(leftAlone.err()).contains("ConnectException", "the device uses iWARP", "iwarp-port");
        assertThat(withPort.err())
                .contains("no agent takes offers", "needs the same iwarp-port")
                .doesNotContain("4791");
        assertThat(lab.first.shell("ss -Hltn sport = 9092 | awk '{print $2}'").strip())
                .isEqualTo("2");
    }
}
