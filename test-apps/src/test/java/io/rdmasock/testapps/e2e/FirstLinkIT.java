package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonParser;
import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.LateProviders;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The self-test of the hooks and the preloading of classes, which come before the first link. */
class FirstLinkIT extends OnHost {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            connected | SocketChannel.connect
            accept    | ServerSocketChannel.accept
            read      | SocketChannel's scattering read
            write     | SocketChannel.write
            tryRead   | Socket's read
            tryWrite  | Socket's write
            poll      | the wait in Socket's read
            ctl       | registering with a Selector
            wait      | Selector.select
            close     | SocketChannel.close
            """)
    void doctorNamesACallThatBypassesTheHooks(String bridgeMethod, String call) throws IOException {
        Path jar = PatchedAgent.copy(host).bypass(bridgeMethod).jar();
        Child doctor = host.start(Jdk.newest().java(), "-jar", jar.toString(), "doctor", "--json");

        assertThat(doctor.status()).isEqualTo(1);
        assertThat(Commands.list(JsonParser.parseString(doctor.out()).getAsJsonObject(), "findings"))
                .filteredOn(finding -> finding.get("check").getAsString().equals("hooks"))
                .extracting(finding -> finding.get("level").getAsString() + ": "
                        + finding.get("finding").getAsString())
                .containsExactly("fault: " + call + " did not reach the agent");
    }

    @ParameterizedTest
    @CsvSource({"tryRead,SOCKET", "tryWrite,SOCKET", "wait,SELECTOR"})
    void withABypassedHookTheBytesStayOnTcp(String bridgeMethod, Api api) throws IOException {
        Jvm broken = PatchedAgent.copy(host).bypass(bridgeMethod).jvm(Jdk.CURRENT, Jvm.EVERYTHING);
        Gates gates = new Gates(host).open("played");
        Pair pair = start(AGENT, broken, Exchange.class, "api=" + api, "bytes=5000000", gates.argument());
        Child client = pair.client();
        client.awaitThat("failed its self-test", () -> client.err().contains("all connections stay on TCP"));
        gates.open("warm");
        pair.succeed();

        for (Child end : pair.both()) {
            assertThat(end.number("intact")).isEqualTo(5_000_000);
            assertThat(end.report().bytes("shm")).isZero();
        }
        assertThat(client.report().reasonsForTcp()).containsExactly("hooks-bypassed");
        assertThat(client.err().lines()).hasSize(2);
    }

    @ParameterizedTest
    @MethodSource("io.rdmasock.testapps.harness.Jdk#all")
    void neitherTheApplicationNorTheReportSeesTheSelfTest(Jdk jdk) throws IOException {
        Jvm jvm = Jvm.withAgent(jdk, Jvm.EVERYTHING);
        Pair pair = Pair.start(host, jvm, LateProviders.class, "api=ASYNC", "linked", "bytes=1000000")
                .succeed();

        for (Child end : pair.both()) {
            assertThat(end.value("provider")).isEqualTo("PollSelectorProvider");
            assertThat(end.report().count("connections.shm")).isEqualTo(1);
            assertThat(end.report().count("connections.tcp")).isZero();
            assertQuiet(end);
        }
    }

    @Test
    void linksAreMadeWhenTheSelfTestCannotRun() throws IOException {
        // The client has no TCP listener but the one of the self-test.
        Jvm jvm = AGENT.under(
                "strace",
                "-f",
                "--seccomp-bpf",
                "-o",
                "trace",
                "-e",
                "trace=listen",
                "-e",
                "inject=listen:error=EMFILE");
        Child client = start(AGENT, jvm, Exchange.class, "linked", "bytes=20000000")
                .succeed()
                .client();

        assertThat(client.report().count("bytes.shm.sent")).isGreaterThan(15_000_000);
        assertThat(client.err()).contains("without the self-test of the hooks", "Too many open files");
    }

    @ParameterizedTest
    @ValueSource(strings = {"SOCKET", "SELECTOR"})
    void noClassOfADataPathIsLoadedOrInitialisedOnceALinkExists(String api) throws IOException {
        Gates gates = new Gates(host).open("played");
        Jvm logged = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags("-Xlog:class+init=info:file=classes:none");
        Pair pair =
                start(AGENT, logged, Exchange.class, "api=" + api, "bytes=20000000", "warmMillis=0", gates.argument());
        Path log = pair.client().folder().resolve("classes");
        pair.client().value("warm");
        int before = Files.readAllLines(log).size();
        gates.open("warm");
        pair.succeed();

        assertThat(pair.client().report().count("bytes.shm.sent")).isGreaterThan(15_000_000);
        assertThat(Files.readAllLines(log).stream().skip(before))
                .filteredOn(line -> line.contains("Initializing 'io/rdmasock/") && !line.contains("$$Lambda"))
                .anyMatch(line -> line.contains("/Report'"))
                .filteredOn(line -> !line.matches(".*/(testapps|control)/.*|.*/(Report|Json)'.*"))
                .isEmpty();
    }
}
