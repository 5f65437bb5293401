package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.apps.Reconnect;
import io.rdmasock.testapps.apps.WriteThenExit;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Tight limits and unusual networks. */
class VerbsLimitsIT extends OnDevice {
    private static final int RECONNECTS = 40;

    /** 264 KiB of buffers, and the queues, which count because the device does not say that it is software. */
    private static final int LINK_KIB = 428;

    /** The sizes below are those of the smallest window, which a slow port gets. */
    @BeforeEach
    void slowDownAndEnforceTheLimit() throws IOException {
        host.set("port_gbps=10", "memlock=1");
    }

    private static Jvm withMemlock(Jvm jvm, long bytes) {
        // Root ignores the limit while it has this capability.
        return jvm.under("prlimit", "--memlock=" + bytes, "setpriv", "--bounding-set=-ipc_lock");
    }

    @Test
    void with64KibOfLockedMemoryOneMessageSaysWhyAllIsOnTcp() throws IOException {
        Flow flow = Flow.start(
                new Pair.Side(host, PREFERRING),
                new Pair.Side(host, withMemlock(PREFERRING, 64 << 10)),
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

    @Test
    void withAFewMibSomeConnectionsMoveAndAllSurviveAFloodOfASleepingReader() throws IOException {
        // The server has Debian's limit of 8 MiB, so the client's has to be lower to bind.
        flood(new DeviceFabric(host), PREFERRING, 6 << 10);
    }

    /** Each link is at its full depth while its reader sleeps, and the not-ready counters must stay 0. */
    static void flood(Fabric fabric, Jvm jvm, long limitKib) throws IOException {
        Gates gates = new Gates(fabric.serverHost()).open("write");
        Pair pair = Pair.start(
                new Pair.Side(fabric.serverHost(), fabric.jvm(Jdk.CURRENT, Jvm.EVERYTHING)),
                new Pair.Side(
                        fabric.clientHost(),
                        withMemlock(jvm, limitKib << 10)
                                .flags("-Drdmasock.stall-timeout=1m", "-Drdmasock.shared-links=false")),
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
        assertThat(pair.client().err()).containsOnlyOnce("the memlock limit is " + limitKib + " KiB");
    }

    @Test
    void withoutABufferForLargeWritesAStreamGoesBackToTcp() throws IOException {
        Jvm tight = PREFERRING.flags("-Drdmasock.max-pinned=" + (LINK_KIB << 10));
        Child client = start(tight, tight, Bandwidth.class, "api=CHANNEL", "warmMillis=0", "millis=10000")
                .succeed()
                .client();
        assertThat(client.report().count("bytes.rdma.eager.sent")).isPositive();
        assertThat(client.report().count("movedBack.max-pinned.count")).isPositive();
    }

    @Test
    void withoutABufferForLargeWritesARequiredLinkCarriesThemInFrames() throws IOException {
        Jvm tight = REQUIRING.flags("-Drdmasock.max-pinned=" + (LINK_KIB << 10));
        Child client = start(tight, tight, Exchange.class, "warmMillis=0", "bytes=20000000")
                .succeed()
                .client();
        assertThat(client.report().count("bytes.rdma.rendezvous.sent")).isZero();
        assertThat(client.report().count("bytes.rdma.eager.sent")).isGreaterThan(15_000_000);
    }

    /** The client may pin one link, so each connect needs the memory of the link that just closed. */
    @Test
    void requiredConnectsTakeThePinnedMemoryOfClosedLinks() throws IOException {
        Child client = reconnect(LINK_KIB, "rounds=2", "bytes=64");
        assertThat(client.report().count("connections.rdma")).isEqualTo(RECONNECTS);
        assertThat(client.err()).doesNotContain("locked memory", "internal error");
    }

    /** The client may pin two links but only one rendezvous buffer, which the link that just closed still holds. */
    @Test
    void largeWritesTakeThePinnedMemoryOfClosedLinks() throws IOException {
        Child client = reconnect(2 * LINK_KIB + 1024, "rounds=3", "bytes=65536");
        assertThat(client.report().count("connections.rdma")).isEqualTo(RECONNECTS);
        assertThat(client.report().count("bytes.rdma.rendezvous.sent")).isGreaterThan(RECONNECTS * 65536L / 2);
        assertThat(client.err()).doesNotContain("locked memory", "internal error");
    }

    private Child reconnect(int clientPinnedKib, String rounds, String bytes) throws IOException {
        Jvm jvm = REQUIRING.flags("-Drdmasock.stall-timeout=1m", "-Drdmasock.shared-links=false");
        return start(
                        jvm,
                        jvm.flags("-Drdmasock.max-pinned=" + (clientPinnedKib << 10)),
                        Reconnect.class,
                        "connections=" + RECONNECTS,
                        rounds,
                        bytes)
                .succeed()
                .client();
    }

    @Test
    void aWildcardListenerTakesLinksAtEveryAddressWithBindv6only() throws IOException {
        host.shell("ip address add 198.18.0.11/24 dev eth0; ip address add 2001:db8::1/64 dev eth0 nodad;"
                + " echo 1 >/proc/sys/net/ipv6/bindv6only");
        linkAtEachAddress(new DeviceFabric(host), host.address(), "198.18.0.11", "2001:db8::1");
    }

    static void linkAtEachAddress(Fabric fabric, String... addresses) throws IOException {
        Jvm jvm = fabric.jvm(
                Jdk.CURRENT, "bind " + fabric.subnet(0) + " *\nbind 2001:db8::/64 *\nconnect * * mode=require");
        Child server = jvm.start(fabric.serverHost(), Many.class, "host=0.0.0.0");
        Child client = jvm.start(
                fabric.clientHost(),
                Many.class,
                "port=" + server.value("port"),
                "hosts=" + String.join(",", addresses),
                "open=" + (addresses.length - 1),
                "rounds=200");
        assertThat(client.succeed().report().count("connections.rdma")).isEqualTo(addresses.length);
    }
}
