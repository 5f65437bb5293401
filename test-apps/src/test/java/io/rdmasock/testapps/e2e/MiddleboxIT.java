package io.rdmasock.testapps.e2e;

import static io.rdmasock.testapps.apps.LookAlikes.CLIENT_PORT;
import static io.rdmasock.testapps.apps.LookAlikes.OTHER_CLIENT_PORT;
import static io.rdmasock.testapps.apps.LookAlikes.OTHER_SERVER_PORT;
import static io.rdmasock.testapps.apps.LookAlikes.SERVER_PORT;
import static io.rdmasock.testapps.apps.LookAlikes.SIDE_PORT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.apps.LookAlikes;
import io.rdmasock.testapps.apps.LookAlikes.Layout;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.LocalHost;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Real NAT, proxies and false listeners, which lead a link to another stream than the client's. The column
 * {@code timestamps} is {@code net.ipv4.tcp_timestamps}: with 2 all connections share a clock, and with 0 there is none.
 */
class MiddleboxIT {
    @ParameterizedTest
    @CsvSource({
        // layout, link, mode, timestamps, who writes
        "TWINS, shm, prefer, 1, both",
        "TWINS, shm, require, 2, both",
        "TWINS, shm, prefer, 2, download",
        "TWINS, shm, require, 0, both",
        "TWINS, rdma, require, 1, download",
        "TWINS, rdma, prefer, 0, both",
        "RELAY, shm, require, 1, both",
        "RELAY_WITH_HEADER, shm, prefer, 0, both",
        "RELAY_WITH_HEADER, rdma, require, 2, both",
        "RELAY_THAT_CHANGES_BYTES, shm, require, 0, both",
        "REDIRECTED, shm, prefer, 0, both",
        "REDIRECTED, rdma, require, 1, both",
    })
    void aStreamThatTheLinksPeerDoesNotReadStaysOnTcpIntact(
            Layout layout, String link, String mode, int timestamps, String writers) throws IOException {
        try (TestHost host = link.equals("rdma") ? new DeviceHost() : new LocalHost()) {
            assumeTrue(!(host instanceof LocalHost local) || local.isIsolated(), "needs a network namespace");
            disguise(host, layout, timestamps);
            Jvm jvm = Jvm.withAgent(Jdk.CURRENT, """
                    connect * %1$d via=tcp
                    connect * * via=%3$s mode=%4$s
                    bind * %2$d via=tcp
                    bind * * via=%3$s
                    """.formatted(SIDE_PORT, OTHER_SERVER_PORT, link, mode));
            Gates gates = new Gates(host);
            String address = "host=" + host.address();
            if (layout == Layout.REDIRECTED) {
                jvm.start(host, LookAlikes.class, "layout=" + Layout.SQUATTER, address, gates.argument())
                        .value("open");
            }
            Child program = jvm.start(host, LookAlikes.class, "layout=" + layout, address, gates.argument(), writers);
            program.awaitThat("told the streams apart", () -> program.err().contains("does not hold this stream"));
            gates.open("stop");

            assertThat(program.succeed().number("intact")).isPositive();
            assertThat(program.report().reasonsForTcp()).contains("other-stream");
            assertThat(program.report().count("connections." + link))
                    .as("the ends that had a link: those of the ordinary connection")
                    .isEqualTo(2);
        }
    }

    private static void disguise(TestHost host, Layout layout, int timestamps) throws IOException {
        String redirect = layout == Layout.TWINS
                ? ""
                : "tcp sport %d tcp dport %d dnat to %s:%d;"
                        .formatted(CLIENT_PORT, SERVER_PORT, host.address(), OTHER_SERVER_PORT);
        host.shell("""
                echo %d >/proc/sys/net/ipv4/tcp_timestamps
                PATH=$PATH:/usr/sbin nft 'table ip boxes {
                  chain out { type nat hook output priority -100; %s tcp dport %d dnat to %s:%d; }
                  chain post { type nat hook postrouting priority 100; tcp sport %d snat to %4$s:%d; }
                }'
                """.formatted(
                        timestamps, redirect, SIDE_PORT, host.address(), SERVER_PORT, OTHER_CLIENT_PORT, CLIENT_PORT));
    }
}
