package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.apps.Reconnect;
import io.rdmasock.testapps.apps.WriteThenExit;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Tight limits and unusual networks. */
class VerbsLimitsIT extends InLab {
    private static final int RECONNECTS = 40;

    private static Jvm withMemlock(long bytes) {
        // Root ignores the limit while it has this capability.
        return jvm(Jdk.CURRENT, Jvm.EVERYTHING)
                .under("prlimit", "--memlock=" + bytes, "setpriv", "--bounding-set=-ipc_lock");
    }

    @Test
    void with64KibOfLockedMemoryOneMessageSaysWhyAllIsOnTcp() throws IOException {
        Flow flow = Flow.start(
                new Pair.Side(lab.first, jvm(Jdk.CURRENT, Jvm.EVERYTHING)),
                new Pair.Side(lab.second, withMemlock(64 << 10)),
                "pauseMillis=50");
        Child client = flow.pair().client();
        client.awaitThat("gave up", () -> client.err().contains("locked memory"));
        flow.goesOn(8 << 20);
        flow.endsIntact();
        assertThat(client.err())
                .containsOnlyOnce("locked memory")
                .contains("needs 264 KiB", "limit is 64 KiB", "ulimit -l");
        assertThat(client.report().reasonsForTcp()).containsExactly("max-pinned");
    }

    /** Each link is at its full depth while its reader sleeps, and the not-ready counters must stay 0. */
    @Test
    void with8MibSomeConnectionsMoveAndAllSurviveAFloodOfASleepingReader() throws IOException {
        Gates gates = new Gates(lab.first).open("write");
        Pair pair = Pair.start(
                new Pair.Side(lab.first, jvm(Jdk.CURRENT, Jvm.EVERYTHING)),
                new Pair.Side(
                        lab.second,
                        withMemlock(8 << 20).flags("-Drdmasock.stall-timeout=1m", "-Drdmasock.shared-links=false")),
                WriteThenExit.class,
                "connections=30",
                "pauseMillis=500",
                "bytes=300000",
                "maxPiece=2000",
                gates.argument());
        pair.client().value("written");
        gates.open("read");
        assertThat(pair.succeed().server().out().lines().filter("end clean after 300000"::equals))
                .hasSize(30);
        assertThat(pair.client().report().count("connections.rdma")).isGreaterThan(5);
        assertThat(pair.client().err()).containsOnlyOnce("the memlock limit is 8192 KiB");
    }

    /** The client may pin the 264 KiB of one link, so each connect needs the memory of the link that just closed. */
    @Test
    void requiredConnectsTakeThePinnedMemoryOfClosedLinks() throws IOException {
        Child client = reconnect(264, "rounds=2", "bytes=64");
        assertThat(client.report().count("connections.rdma")).isEqualTo(RECONNECTS);
        assertThat(client.err()).doesNotContain("locked memory", "internal error");
    }

    /** The client may pin two links but only one rendezvous buffer, which the link that just closed still holds. */
    @Test
    void largeWritesTakeThePinnedMemoryOfClosedLinks() throws IOException {
        Child client = reconnect(2 * 264 + 1024, "rounds=3", "bytes=65536");
        assertThat(client.report().count("connections.rdma")).isEqualTo(RECONNECTS);
        assertThat(client.report().count("bytes.rdma.rendezvous.sent")).isGreaterThan(RECONNECTS * 65536L / 2);
        assertThat(client.err()).doesNotContain("locked memory", "internal error");
    }

    private static Child reconnect(int clientPinnedKib, String rounds, String bytes) throws IOException {
        Jvm jvm = jvm(Jdk.CURRENT, Jvm.REQUIRED).flags("-Drdmasock.stall-timeout=1m", "-Drdmasock.shared-links=false");
        return Pair.start(
                        new Pair.Side(lab.first, jvm),
                        new Pair.Side(lab.second, jvm.flags("-Drdmasock.max-pinned=" + (clientPinnedKib << 10))),
                        Reconnect.class,
                        "connections=" + RECONNECTS,
                        rounds,
                        bytes)
                .succeed()
                .client();
    }

    @Test
    void aWildcardListenerTakesLinksAtEveryAddressWithASmallMtuAndBindv6only() throws IOException {
        for (int i = 1; i <= 2; i++) {
            lab.both()
                    .get(i - 1)
                    .shell(
                            "ip link set eth0 mtu 1500; ip address add 192.0.2.1%d/24 dev eth0; ip address add 2001:db8::%<d/64 dev eth0 nodad"
                                    .formatted(i));
        }
        lab.first.shell("echo 1 >/proc/sys/net/ipv6/bindv6only");
        try {
            Jvm jvm = jvm(Jdk.CURRENT, "bind 192.0.2.0/24 *\nbind 2001:db8::/64 *\nconnect * * mode=require");
            Child server = jvm.start(lab.first, Many.class, "host=0.0.0.0");
            Child client = jvm.start(
                    lab.second,
                    Many.class,
                    "port=" + server.value("port"),
                    "hosts=192.0.2.1,192.0.2.11,2001:db8::1",
                    "open=2",
                    "rounds=200");
            assertThat(client.succeed().report().count("connections.rdma")).isEqualTo(3);
        } finally {
            lab.first.shell("echo 0 >/proc/sys/net/ipv6/bindv6only");
            for (int i = 1; i <= 2; i++) {
                lab.both()
                        .get(i - 1)
                        .shell(
                                "ip link set eth0 mtu 9000; ip address del 192.0.2.1%d/24 dev eth0; ip address del 2001:db8::%<d/64 dev eth0"
                                        .formatted(i));
            }
        }
    }
}
