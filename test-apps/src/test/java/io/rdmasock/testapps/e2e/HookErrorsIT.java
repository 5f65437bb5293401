package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.DelayedExchange;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.WriteThenExit;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An error strikes while the hooks take charge of a socket or an epoll set, or at exit. */
class HookErrorsIT extends OnHost {
    private static final String[] BRIEF = {"bytes=20000000", "warmMillis=200"};

    private Jvm failing(String className, String method, String rules) throws IOException {
        return PatchedAgent.copy(host)
                .failOnce(className, method)
                .jvm(Jdk.CURRENT, rules)
                .expectingInternalErrors();
    }

    private static void assertIntactAfterOneError(Child child) throws IOException {
        assertThat(child.number("intact")).isEqualTo(20_000_000);
        assertThat(child.report().count("internalErrors")).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"Engine,mayConnect", "Engine,connecting", "DivertedSocket,<init>", "DivertedSocket,start"})
    void aConnectThatIsNotDivertedYetIsLeftToTheJdk(String className, String method) throws IOException {
        Pair pair = start(AGENT, failing(className, method, Jvm.EVERYTHING), Exchange.class, BRIEF)
                .succeed();

        assertIntactAfterOneError(pair.client());
        assertThat(pair.client().report().bytes("tcp")).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "Engine,connecting,require",
        "DivertedSocket,<init>,require",
        "Connection,start,prefer",
        "EpollSets,adopt,prefer"
    })
    void aConnectThatIsDivertedOrRequiredFails(String className, String method, String mode) throws IOException {
        Child client = start(PLAIN, failing(className, method, "connect * * mode=" + mode), Exchange.class, BRIEF)
                .client();

        assertThat(client.status()).isEqualTo(1);
        assertThat(client.err()).contains("java.net.ConnectException: rdma-sock: the connect failed on an internal");
        assertThat(client.report().count("internalErrors")).isEqualTo(1);
    }

    @ParameterizedTest
    @CsvSource({"Engine,listening", "Listeners$Listener,<init>", "Engine,accepted", "Connection,start"})
    void aServerGoesOn(String className, String method) throws IOException {
        Jvm server = failing(className, method, Jvm.EVERYTHING);
        Pair pair = start(server, PLAIN, Exchange.class, BRIEF);

        assertThat(pair.succeed().server().number("intact")).isEqualTo(20_000_000);
        assertThat(pair.server().report().count("internalErrors")).isPositive();
    }

    @Test
    void aSelectorWhoseOverlayCouldNotBeMadeAtFirstStillServesALink() throws IOException {
        Jvm jvm = failing("EpollSet", "<init>", Jvm.EVERYTHING);
        Child client = start(AGENT, jvm, Exchange.class, "api=SELECTOR", "linked", "bytes=20000000")
                .succeed()
                .client();

        assertIntactAfterOneError(client);
        assertThat(client.report().count("bytes.shm.sent")).isGreaterThan(15_000_000);
    }

    @Test
    void anErrorDuringTheSelfTestIsNotTakenForABypassedHook() throws IOException {
        // Only the self-test accepts a connection in the client.
        Jvm jvm = failing("Engine", "accepted", Jvm.EVERYTHING);
        Gates gates = new Gates(host).open("played");
        Child client = start(AGENT, jvm, Exchange.class, "linked", "bytes=20000000", gates.argument())
                .client();
        client.awaitThat("ended its self-test", () -> client.err().contains("self-test"));
        gates.open("warm");

        assertThat(client.succeed().err()).contains("disturbed").doesNotContain("all connections stay on TCP");
        assertThat(client.number("intact")).isEqualTo(20_000_000);
    }

    @Test
    void streamsAreFlushedAtExitWhenTheReportFails() throws IOException {
        Jvm jvm = failing("Report", "write", Jvm.REQUIRED);
        Pair pair = start(AGENT, jvm, WriteThenExit.class, "ending=return", "bytes=8000000")
                .succeed();

        assertThat(pair.server().value("end")).isEqualTo("clean after 8000000");
        assertThat(pair.server().report().bytes("shm")).isPositive();
        assertThat(pair.client().err()).contains("internal error: java.lang.OutOfMemoryError");
    }

    @Test
    void statAndJmxShowInternalErrors() throws IOException {
        Gates gates = new Gates(host).open("started", "warm", "played");
        Child client = start(
                        PLAIN,
                        failing("Engine", "connecting", Jvm.EVERYTHING),
                        DelayedExchange.class,
                        BRIEF[0],
                        BRIEF[1],
                        gates.argument(),
                        "bean=io.rdmasock:type=Agent",
                        "attribute=InternalErrors")
                .client();
        client.value("exchanged");
        Commands jar = new Commands(host, Jdk.CURRENT);
        String pid = "" + client.pid();
        client.awaitThat("answered stat", () -> jar.start("stat", pid).status() == 0);

        assertThat(jar.start("stat", pid).succeed().out())
                .containsPattern("INTERNAL-ERRORS +PROGRAM\n.* 1 +\\S+DelayedExchange");
        assertThat(Commands.json(jar.start("stat", pid, "--json"))
                        .get("internalErrors")
                        .getAsLong())
                .isEqualTo(1);
        gates.open("exchanged");
        assertThat(client.number("attribute")).isEqualTo(1);
    }
}
