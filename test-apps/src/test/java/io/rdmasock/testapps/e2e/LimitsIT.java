package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.Many;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Many connections, and tight limits. */
class LimitsIT extends OnHost {
    @Test
    void fiveThousandConnectionsAllKeepWorking() throws IOException {
        Child client =
                Pair.start(host, AGENT, Many.class, "open=5000").succeed().client();
        assertThat(client.report().count("connections.shm")).isGreaterThan(300);
        assertThat(client.report().count("connections.shm") + client.report().count("connections.tcp"))
                .isEqualTo(5001);
    }

    @Test
    void tenThousandMovedConnectionsLeaveNothingBehind() throws IOException {
        // A heap that is all there from the start and one quick compiler, so that growth can only be a leak.
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED)
                .flags(
                        "-Xms96m",
                        "-Xmx96m",
                        "-XX:+AlwaysPreTouch",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:-UseDynamicNumberOfCompilerThreads");
        Gates gates = new Gates(host);
        Pair pair = Pair.start(host, jvm, Many.class, "churn=10000", "rounds=3", gates.argument());
        pair.client().value("warm");
        List<Footprint> before = List.of(atRest(pair.server()), atRest(pair.client()));
        gates.open("warm");
        pair.client().value("churned");
        for (int i = 0; i < 2; i++) {
            Child end = pair.both().get(i);
            Footprint start = before.get(i);
            Footprint now = atRest(end);
            // A few descriptors are kept for the next thread that sleeps, and a few addresses for the next link.
            assertThat(now.descriptors()).isLessThanOrEqualTo(start.descriptors() + 2);
            assertThat(now.addressBytes()).isLessThan(start.addressBytes() + (256 << 20));
            assertThat(now.threads()).isEqualTo(start.threads());
            assertThat(now.residentBytes()).isLessThan(start.residentBytes() + (5 << 20));
        }
        gates.open("churned");
        assertThat(pair.succeed().client().report().count("connections.shm")).isGreaterThan(10_000);
    }

    private static Footprint atRest(Child end) throws IOException {
        end.awaitThat("closed all links but the first", () -> Footprint.of(end).mappings() == 1);
        return Footprint.of(end);
    }

    @Test
    void restingLinksGiveWayToBusyOnes() throws IOException {
        Gates gates = new Gates(host);
        Jvm tight = AGENT.flags("-Drdmasock.max-links=2");
        Pair resting = Pair.start(host, tight, Many.class, "rounds=100000", gates.argument());
        resting.client().value("resting");
        assertThat(Footprint.of(resting.server()).mappings()).isEqualTo(2);
        Child busy = AGENT.start(host, Latency.class, "port=" + resting.server().value("port"), "millis=600000");
        busy.awaitThat("got a link", () -> Footprint.of(busy).mappings() == 1);
        busy.kill();
        gates.open("resting");
        assertThat(resting.succeed().server().report().count("movedBack.idle.count"))
                .isPositive();
    }

    @Test
    void linksLeaveMostDescriptorsToTheApplication() throws IOException {
        Jvm jvm = AGENT.under("prlimit", "--nofile=400");
        Child client = Pair.start(host, jvm, Many.class, "open=250", "rounds=200")
                .succeed()
                .client();
        assertThat(client.report().count("connections.shm")).isPositive();
        assertThat(client.err()).containsOnlyOnce("max-links is reached");
    }

    @Test
    void withoutRoomForLargeWritesTheyGoInSmallPieces() throws IOException {
        Child client = Pair.start(
                        host, AGENT.flags("-Drdmasock.max-pinned=0"), Exchange.class, "linked", "bytes=20000000")
                .succeed()
                .client();
        assertThat(client.report().count("bytes.shm.rendezvous.sent")).isZero();
        assertThat(client.report().count("bytes.shm.eager.sent")).isGreaterThan(15_000_000);
    }

    @Test
    void whenSharedMemoryCannotBeMadeTheConnectionStaysOnTcpAndLeaksNothing() throws IOException {
        // Large enough for the native library that is unpacked, and too small for a link.
        Flow flow =
                Flow.start(new Pair.Side(host, AGENT.under("prlimit", "--fsize=1000000")), new Pair.Side(host, AGENT));
        Child server = flow.pair().server();
        server.awaitThat("failed", () -> server.err().contains("ftruncate: File too large (EFBIG)"));
        long descriptors = Footprint.of(server).descriptors();
        flow.goesOn(64 << 20);
        server.awaitThat("closed what it had opened", () -> Footprint.of(server).descriptors() <= descriptors);
        flow.endsIntact();
        assertThat(flow.pair().client().report().reasonsForTcp()).containsExactly("setup-failed");
    }
}
