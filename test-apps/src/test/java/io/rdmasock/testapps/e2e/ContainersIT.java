package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Containers;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Agents in different network, mount, pid and user namespaces, as different users. */
class ContainersIT {
    private static final Jvm PREFERS = jvm(Jvm.EVERYTHING + Containers.RULES);
    private static final Jvm REQUIRES = jvm(Jvm.REQUIRED + Containers.RULES);
    private static final long BYTES = 16 << 20;

    private Containers containers;

    private static Jvm jvm(String rules) {
        return Jvm.withAgent(Jdk.CURRENT, rules).flags("-XX:TieredStopAtLevel=1");
    }

    @BeforeEach
    void open() throws IOException {
        assumeTrue(Containers.areAvailable(), "only root can run programs as other users");
        containers = new Containers(Project.AGENT);
    }

    @AfterEach
    void close() throws IOException {
        if (containers != null) {
            containers.close();
        }
    }

    private Child startServer(Jvm jvm, String mount) throws IOException {
        return containers.in(containers.server, jvm, mount, true).start(containers, Many.class, "host=0.0.0.0");
    }

    private Child startClient(Jvm jvm, String host, Child server) throws IOException {
        return containers
                .in(containers.client, jvm, "ro", true)
                .start(containers, Many.class, "host=" + host, "port=" + server.value("port"), "rounds=2000");
    }

    private void awaitCarrier(Flow flow, boolean isTcp) throws IOException {
        flow.pair().client().awaitThat(isTcp ? "used TCP" : "left TCP", () -> {
            long before = containers.tcpBytes();
            flow.goesOn(BYTES);
            long onTcp = containers.tcpBytes() - before;
            return isTcp ? onTcp > BYTES : onTcp < BYTES / 100;
        });
    }

    @Test
    void aStreamMovesAndTheHostsRootCanSeeItAndSwitchItOff() throws IOException {
        Flow flow = Flow.start(
                new Pair.Side(containers, containers.in(containers.server, PREFERS, "rw", true)),
                new Pair.Side(containers, containers.in(containers.client, PREFERS, "ro", true)));
        awaitCarrier(flow, false);
        assertThat(containers.shared.toFile().list()).singleElement().asString().startsWith("10.77.0.1_");

        Commands root = new Commands(containers, Jdk.CURRENT);
        String pid = "" + Containers.pidOf(flow.pair().server());
        assertThat(root.start("stat").succeed().out())
                .containsPattern("(?m)^" + pid + " .* on .*Steady")
                .containsPattern("(?m)^" + Containers.pidOf(flow.pair().client()) + " ");
        assertThat(root.start("stat", pid).succeed().out()).containsPattern("10.77.0.2:\\d+ +shm");
        root.start("off", pid).succeed();
        awaitCarrier(flow, true);
        flow.endsIntact();
        assertThat(containers.shared).isEmptyDirectory();
    }

    @Test
    void aStaleFileIsNamedAndARestartedServerReplacesIt() throws IOException {
        Child killed = startServer(PREFERS, "rw");
        String port = killed.value("port");
        killed.awaitThat(
                "made its file",
                () -> containers.shared.resolve("10.77.0.1_" + port).toFile().exists());
        // Unlike its parent's, the end of the JVM itself is over when the status is known.
        containers.shell("kill -KILL " + Containers.pidOf(killed));
        killed.status();

        for (Jvm restarted : new Jvm[] {Jvm.plain(Jdk.CURRENT), PREFERS}) {
            Child server = containers
                    .in(containers.server, restarted, "rw", true)
                    .start(containers, Many.class, "host=0.0.0.0", "listenPort=" + port);
            Child client = startClient(REQUIRES, containers.address(), server);
            if (restarted.rules() == null) {
                assertThat(client.status()).isNotZero();
                assertThat(client.err()).contains("/mnt/10.77.0.1_" + port + " is left from a server that has ended");
                server.succeed();
            } else {
                assertThat(client.succeed().report().share("shm")).isGreaterThan(0.99);
            }
        }
    }

    @Test
    void aFolderThatIsReadOnlyOrMissingOrNotSetIsNamed() throws IOException {
        Child readOnly = startServer(PREFERS, "ro");
        readOnly.awaitThat("warned", () -> readOnly.err().contains("Read-only file system"));
        assertThat(readOnly.err()).contains("shm-dir can't be used: /mnt/10.77.0.1_");

        Child missing = startClient(REQUIRES.flags("-Drdmasock.shm-dir=/mnt/gone"), containers.address(), readOnly);
        assertThat(missing.status()).isNotZero();
        assertThat(missing.err()).contains("shm-dir has no socket of the server", "there is no folder /mnt/gone");

        Child notSet =
                startClient(jvm("connect * * via=shm mode=require"), containers.address(), startServer(PREFERS, "rw"));
        assertThat(notSet.status()).isNotZero();
        assertThat(notSet.err()).contains("in another container on this host, set shm-dir");
    }

    @Test
    void behindNatAConnectionStaysOnTcpAndSaysWhy() throws IOException {
        containers.shell(containers.client, """
                ip route add 10.77.1.1 dev eth0
                ip address add 10.77.0.3/24 dev eth0
                nft 'add table ip nat
                  add chain ip nat out { type nat hook output priority -100; }
                  add rule ip nat out ip daddr 10.77.1.1 dnat to 10.77.0.1
                  add chain ip nat post { type nat hook postrouting priority 100; }
                  add rule ip nat post ip daddr 10.77.0.1 snat to 10.77.0.3'
                """);
        Child toService = startClient(REQUIRES, "10.77.1.1", startServer(PREFERS, "rw"));
        Child masqueraded = startClient(REQUIRES, containers.address(), startServer(PREFERS, "rw"));
        assertThat(toService.status()).isNotZero();
        assertThat(toService.err()).contains("behind NAT", "there is no /mnt/10.77.1.1_");
        assertThat(masqueraded.status()).isNotZero();
        assertThat(masqueraded.err()).contains("the listener does not know the connection: NAT");

        Child preferring = startClient(PREFERS, containers.address(), startServer(PREFERS, "rw"));
        assertThat(preferring.succeed().report().bytes("shm")).isZero();
        assertThat(preferring.report().bytes("tcp")).isPositive();
    }

    @Test
    void onlyTheJvmsOwnUserAndRootMayCommandIt() throws IOException {
        Child server = containers
                .in(containers.server, jvm(Jvm.EVERYTHING), "rw", false)
                .start(containers, Many.class);
        server.awaitThat(
                "took commands",
                () -> containers.shell(containers.server, "cat /proc/net/unix").contains("rdma-sock/control"));
        Path folder = containers.newFolder("stranger");
        containers.shell("install -m 644 '%s' '%s/agent.jar'".formatted(Project.AGENT, folder));
        Child stranger = containers.start(
                "bash",
                "-c",
                "exec nsenter -n -t %d setpriv --reuid=65534 '%s' -jar '%s/agent.jar' off %d"
                        .formatted(containers.server.holder(), Jdk.CURRENT.java(), folder, server.pid()));
        assertThat(stranger.status()).isEqualTo(1);
        assertThat(stranger.err()).contains("only the process's own user and root");
        assertThat(server.err()).doesNotContain("switched off");
    }
}
