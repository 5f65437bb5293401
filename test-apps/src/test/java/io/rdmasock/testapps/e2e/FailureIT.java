package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.ConcurrentPingPong;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.apps.WriteThenExit;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Footprint;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Peers that die, pause, start processes and exit. */
class FailureIT extends OnHost {
    private static final Jvm REQUIRED = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);

    @ParameterizedTest
    @CsvSource({"SOCKET,true", "SOCKET,false", "SELECTOR,true", "ASYNC,false"})
    void aKilledPeerEndsTheStreamWithoutAnyTimer(Api api, boolean serverDies) throws IOException {
        Flow flow = Flow.start(host, AGENT.flags("-Drdmasock.stall-timeout=1h"), "api=" + api);
        flow.goesOnBySharedMemory(host);
        (serverDies ? flow.pair().server() : flow.pair().client()).kill();
        Child survivor = serverDies ? flow.pair().client() : flow.pair().server();
        // As on TCP, that depends on whether the peer had unread bytes.
        assertThat(survivor.succeed().value("received")).matches(".*Connection reset|\\d+");
    }

    @ParameterizedTest
    @CsvSource({"set shared-links false,200", "'',1"})
    void aServerOutlivesAClientThatDiesWith200BusyConnections(String setting, int links)
            throws IOException {
        Gates gates = new Gates(host);
        Pair steady = Pair.start(host, REQUIRED, Many.class, gates.argument());
        steady.client().value("resting");
        Footprint before = Footprint.of(steady.server());
        Commands jar = new Commands(host, Jdk.CURRENT);
        String pid = "" + steady.server().pid();
        int linkedBefore = Commands.json(jar.start("stat", "--json", pid)).get("openLinks").getAsInt();
        Child busyClient = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED + setting)
                .start(
                        host,
                        ConcurrentPingPong.class,
                        "port=" + steady.server().value("port"),
                        "connections=200",
                        "millis=600000");
        busyClient.awaitThat("linked", () -> Footprint.of(steady.server()).mappings() - before.mappings() == links);
        
        busyClient.awaitThat(
                "moved",
                () -> Commands.json(jar.start("stat", "--json", pid))
                                .get("openLinks").getAsInt() == linkedBefore + 200);
        busyClient.kill();
        steady.server().awaitThat("freed the links", () -> {
            Footprint now = Footprint.of(steady.server());
            return now.mappings() == before.mappings() && now.descriptors() <= before.descriptors();
        });
        gates.open("resting");
        assertThat(steady.succeed().server().report().count("connections.shm")).isGreaterThan(190);
    }

    @Test
    void aPausedPeerCostsOnlyAMove() throws IOException {
        Flow flow = Flow.start(host, AGENT.flags("-Drdmasock.log-level=debug"));
        flow.goesOnBySharedMemory(host);
        Child client = flow.pair().client();
        flow.pair().server().signal("STOP");
        client.awaitThat("gave up the link", () -> client.err().contains("the reader had stopped"));
        flow.pair().server().signal("CONT");
        flow.goesOnBySharedMemory(host);
        flow.endsIntact();
    }

    @Test
    void childProcessesInheritNothingAndDisturbNothing() throws IOException {
        Flow flow = Flow.start(host, AGENT, "forks");
        flow.goesOnBySharedMemory(host);
        flow.goesOn();
        flow.endsIntact();
        assertThat(flow.pair().client().value("inherited")).isEqualTo("[0 1 2]");
    }

    @ParameterizedTest
    @CsvSource({"close,SOCKET", "close,SELECTOR", "exit,SOCKET", "exit,CHANNEL"})
    void bytesWrittenBeforeCloseOrExitReachASlowReader(String ending, Api api) throws IOException {
        Pair pair = Pair.start(host, REQUIRED, WriteThenExit.class, "ending=" + ending, "api=" + api)
                .succeed();
        assertThat(pair.server().value("end")).isEqualTo("clean after " + (64 << 20));
        assertThat(pair.server().report().share("shm")).isGreaterThan(0.8);
    }

    @Test
    void bytesWrittenBeforeAHaltAllArrive() throws IOException {
        Gates gates = new Gates(host).open("write");
        Pair pair = Pair.start(host, REQUIRED, WriteThenExit.class, "ending=halt", "bytes=3000000", gates.argument());
        pair.client().succeed();
        gates.open("read");
        assertThat(pair.server().value("end")).isEqualTo("clean after 3000000");
        assertThat(pair.succeed().server().report().count("bytes.shm.received")).isGreaterThan(2_000_000);
    }

    @Test
    void closeReturnsWhileThePeerIsStoppedAndLosesNothing() throws IOException {
        Gates gates = new Gates(host).open("read");
        Pair pair = Pair.start(host, REQUIRED, WriteThenExit.class, "bytes=1000000", gates.argument());
        pair.client().value("write");
        pair.server().signal("STOP");
        gates.open("write");
        pair.client().value("written");
        pair.server().signal("CONT");
        assertThat(pair.succeed().server().value("end")).isEqualTo("clean after 1000000");
        assertThat(pair.client().report().count("bytes.shm.sent")).isGreaterThan(100_000);
    }
}
