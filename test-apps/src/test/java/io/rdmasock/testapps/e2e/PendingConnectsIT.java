package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.ManyConnects;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Footprint;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Connects under {@code mode=require} sleep while their server is stopped, and get their links when it goes on. */
class PendingConnectsIT extends OnDevice {
    private static final Duration WINDOW = Duration.ofMillis(500);

    /** The JVM's own threads run a few dozen times in a window. */
    private static final long QUIET_RUNS = 100;

    private static Jvm jvm(Jdk jdk, String link) {
        return Jvm.withAgent(jdk, requiring(link));
    }

    @ParameterizedTest
    @CsvSource({"shm,false", "rdma,false", "shm,true"})
    void twoHundredAtOnceThroughEveryApi(String link, boolean onNewestJdk) throws Exception {
        Jdk jdk = onNewestJdk ? Jdk.newest() : Jdk.CURRENT;
        assertAllSleepAndGetLinks(jvm(jdk, link).flags("-Dvirtual=" + jdk.hasVirtualThreads()), link, 200, 4096);
    }

    @Test
    void alsoWhileTcpItselfWaitsForRoomInTheBacklog() throws Exception {
        assertAllSleepAndGetLinks(jvm(Jdk.CURRENT, "shm"), "shm", 5, 2);
    }

    private void assertAllSleepAndGetLinks(Jvm jvm, String link, int connections, int backlog) throws Exception {
        Gates gates = new Gates(host);
        Pair pair = start(
                jvm, jvm, ManyConnects.class, "connections=" + connections, "backlog=" + backlog, gates.argument());
        pair.client().value("connect");
        pair.server().signal("STOP");
        gates.open("connect");
        pair.client().value("connecting");

        assertFallsAsleep(pair.client());

        pair.server().signal("CONT");
        assertThat(pair.succeed().client().report().count("connections." + link))
                .isEqualTo(connections + 1);
        assertThat(pair.client().report().share(link)).isGreaterThan(0.5);
    }

    @Tag("products")
    @ParameterizedTest
    @ValueSource(strings = {"epoll", "nio"})
    void nettysLoopSleepsToo(String transport) throws Exception {
        Jvm jvm = jvm(Jdk.CURRENT, "shm");
        Class<?> netty = ProductsIT.product("Netty");
        String address = "host=" + host.address();
        Child server = jvm.start(host, netty, transport, address);
        String port = "port=" + server.value("port");
        server.awaitThat("took offers", () -> host.shell("ss -xl").contains("@rdma-sock/" + host.address()));
        server.signal("STOP");
        Child client = jvm.start(host, netty, transport, address, port, "warmMillis=0", "millis=200");
        client.awaitThat("made its offer", () -> !host.shell("ss -xH").isEmpty());

        assertFallsAsleep(client);

        server.signal("CONT");
        assertThat(client.succeed().report().count("connections.shm")).isEqualTo(4);
    }

    /** A client that never does so ends when its offers time out, which fails the test. */
    private static void assertFallsAsleep(Child client) throws IOException, InterruptedException {
        Footprint before;
        Footprint after = Footprint.of(client);
        do {
            before = after;
            Thread.sleep(WINDOW.toMillis());
            assertThat(client.hasEnded())
                    .as("the client ended, and never slept")
                    .isFalse();
            after = Footprint.of(client);
        } while (Math.abs(after.runs() - before.runs()) > QUIET_RUNS
                || after.cpuNanos() - before.cpuNanos() > WINDOW.toNanos() / 20);
    }
}
