package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Footprint;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void tenThousandMovedConnectionsLeaveNothingBehind(boolean shared) throws IOException {
        // The heap is fully touched at the start and only C1 compiles, so any growth is a leak.
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED)
                .flags(
                        "-Drdmasock.shared-links=" + shared,
                        "-Xms96m",
                        "-Xmx96m",
                        "-XX:+AlwaysPreTouch",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:-UseDynamicNumberOfCompilerThreads");
        Gates gates = new Gates(host);
        Pair pair = Pair.start(host, jvm, Many.class, "churn=10000", "rounds=3", gates.argument());
        pair.client().value("warm");
        List<Footprint> before = List.of(whenIdle(pair.server()), whenIdle(pair.client()));
        gates.open("warm");
        pair.client().value("churned");
        for (int i = 0; i < 2; i++) {
            Child end = pair.both().get(i);
            Footprint start = before.get(i);
            Footprint now = whenIdle(end);
            // The addresses of a few closed links are kept for the next ones.
            assertThat(now.descriptors()).isLessThanOrEqualTo(start.descriptors() + 2);
            assertThat(now.addressBytes()).isLessThan(start.addressBytes() + (256 << 20));
            assertThat(now.threads()).isEqualTo(start.threads());
            assertThat(now.residentBytes()).isLessThan(start.residentBytes() + (5 << 20));
        }
        gates.open("churned");
        assertThat(pair.succeed().client().report().count("connections.shm")).isGreaterThan(10_000);
    }

    private static Footprint whenIdle(Child end) throws IOException {
        end.awaitThat("closed all links but the first", () -> Footprint.of(end).mappings() == 1);
        return Footprint.of(end);
    }

    @Test
    void idleLinksAreEvictedForBusyConnections() throws IOException {
        Gates gates = new Gates(host);
        Jvm tight = AGENT.flags("-Drdmasock.max-links=2");
        Pair idle = Pair.start(host, tight, Many.class, "rounds=100000", gates.argument());
        idle.client().value("resting");
        Child stat = new Commands(host, Jdk.CURRENT).start("stat", "--json", "" + idle.server().pid());
        assertThat(Commands.json(stat).get("openLinks").getAsInt()).isEqualTo(2);
        Child busy = AGENT.start(host, Latency.class, "port=" + idle.server().value("port"), "millis=600000");
        busy.awaitThat("opened a link", () -> Footprint.of(busy).mappings() == 1);
        busy.awaitThat("got a link", () -> {
            Child status = new Commands(host, Jdk.CURRENT).start("stat", "--json", "" + busy.pid());
            return Commands.json(status).get("openLinks").getAsInt() == 1;
        });
        busy.kill();
        gates.open("resting");
        assertThat(idle.succeed().server().report().count("movedBack.idle.count"))
                .isPositive();
    }

    @Test
    void linksLeaveMostDescriptorsToTheApplication() throws IOException {
        Jvm jvm = AGENT.under("prlimit", "--nofile=400").flags("-Drdmasock.shared-links=false");
        Child client = Pair.start(host, jvm, Many.class, "open=250", "rounds=200")
                .succeed()
                .client();
        assertThat(client.report().count("connections.shm")).isPositive();

        // An idle link gives way without a word, so only connections that are all busy at once are sure to be refused.
        Crowd crowd = Crowd.start(new Pair.Side(host, jvm), new Pair.Side(host, jvm), 250, 10);
        Child crowded = crowd.pair().client();
        crowded.awaitThat("met the limit", () -> crowded.err().contains("max-links is reached"));
        crowd.goesOn();
        crowd.ends();
        assertThat(crowded.err()).containsOnlyOnce("max-links is reached");
    }

    @Test
    void withNoSharedMemoryToSpareAStreamMakesDoWithOneBlock() throws IOException {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags("-Drdmasock.max-pinned=0");
        Child client = Pair.start(host, jvm, Exchange.class, "linked", "bytes=20000000")
                .succeed()
                .client();
        assertThat(client.report().count("bytes.shm.rendezvous.sent")).isGreaterThan(15_000_000);
    }

    @Test
    void whenSharedMemoryCannotBeMadeTheConnectionStaysOnTcpAndLeaksNothing() throws IOException {
        // The file size limit allows the unpacked native library, but not a link's shared memory.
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
