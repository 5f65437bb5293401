package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.ConcurrentPingPong;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Footprint;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SharedLinksIT extends OnHost {
    private static final String ALWAYS = "-Drdmasock.shared-links=true";

    private JsonObject stat(Child end) throws IOException {
        return Commands.json(new Commands(host, Jdk.CURRENT).start("stat", "--json", "" + end.pid()));
    }

    private static void awaitOffTcp(Crowd crowd, int connections) throws IOException {
        crowd.pair().client().awaitThat("left TCP", () -> crowd.goesOnAndCountsSocketsOnTcp() <= connections / 100);
    }

    @Test
    void tenThousandBusyConnectionsShareAFewLinksAndOutliveThem() throws IOException {
        Pair.Side side = new Pair.Side(host, AGENT.flags("-XX:TieredStopAtLevel=1"));
        Crowd crowd = Crowd.start(side, side, 10_000, 1);
        Child server = crowd.pair().server();
        awaitOffTcp(crowd, 10_000);
        JsonObject stat = stat(server);
        assertThat(stat.get("openLinks").getAsInt()).isGreaterThan(9_900);
        assertThat(stat.get("openSharedLinks").getAsInt()).isEqualTo(10);
        assertThat(Footprint.of(server).descriptors()).isLessThan(10_200);

        Commands commands = new Commands(host, Jdk.CURRENT);
        commands.start("off", "" + server.pid()).succeed();
        server.awaitThat("closed its links", () -> Footprint.of(server).mappings() == 0);
        crowd.goesOn();
        crowd.ends();
        AgentReport report = crowd.pair().client().report();
        assertThat(report.count("sharedLinks.sent")).isGreaterThan(report.count("bytes.shm.sent") / 2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void threadsThatBlockOnOneLinkAreAllWoken(boolean virtual) throws IOException {
        // Without polling, every answer needs a wake-up.
        Jvm jvm = Jvm.withAgent(Jdk.newest(), Jvm.REQUIRED)
                .flags(
                        ALWAYS,
                        "-Drdmasock.spin=0",
                        "-Dvirtual=" + (virtual && Jdk.newest().hasVirtualThreads()));
        Child client = Pair.start(host, jvm, ConcurrentPingPong.class, "connections=200", "warmMillis=0", "millis=2000")
                .succeed()
                .client();
        assertThat(client.report().count("sharedLinks.sent")).isGreaterThan(client.number("count") * 64 * 9 / 10);
        assertThat(client.number("count")).isPositive();
        assertThat(client.report().json().getAsJsonObject("movedBack").keySet()).isSubsetOf("closed", "exited");
    }

    @Test
    void aServerThatDoesNotShareGivesEachConnectionALinkOfItsOwn() throws IOException {
        Jvm client = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags(ALWAYS);
        AgentReport report = start(
                        AGENT.flags("-Drdmasock.shared-links=false"), client, Many.class, "open=3", "rounds=100")
                .succeed()
                .client()
                .report();
        assertThat(report.count("connections.shm")).isEqualTo(4);
        assertThat(report.count("sharedLinks.sent")).isZero();
    }

    @Test
    void aClientThatIsKilledTakesOnlyItsOwnLinkWithIt() throws IOException {
        Pair.Side side = new Pair.Side(host, AGENT.flags(ALWAYS));
        Crowd crowd = Crowd.start(side, side, 50, 100);
        awaitOffTcp(crowd, 50);
        Child server = crowd.pair().server();
        Child other = side.jvm().start(host, Latency.class, "port=" + server.value("port"), "millis=600000");
        server.awaitThat(
                "had a link for each client", () -> Footprint.of(server).mappings() == 2);
        other.kill();
        server.awaitThat("closed the link", () -> Footprint.of(server).mappings() == 1);
        awaitOffTcp(crowd, 50);
        crowd.ends();
        assertThat(crowd.pair()
                        .client()
                        .report()
                        .json()
                        .getAsJsonObject("movedBack")
                        .keySet())
                .isSubsetOf("closed", "exited");
    }
}
