package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.TimedConnect;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A connect under {@code mode=require} that gets no link says why. */
class RequiredConnectIT extends OnHost {
    private static final Jvm REQUIRED = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);

    @Test
    void aServerThatIsKnownToHaveNoAgentIsRefusedByItsProcess() throws IOException {
        Pair pair = start(PLAIN, REQUIRED, TimedConnect.class, new Gates(host).argument());

        assertThat(pair.client().succeed().value("socket"))
                .startsWith("java.net.ConnectException: rdma-sock: no link to 127.0.0.1:")
                .endsWith("(the server is process " + pair.server().pid() + ", in which no agent runs)");
    }

    @Test
    void aServerWhoseAgentIsStillLoadingIsWaitedFor() throws IOException {
        // The server listens on TCP while its reactor is held up. The client's slow start makes it patient in turn.
        Pair pair = start(
                        delayedBy("4s", AGENT),
                        delayedBy("2s", REQUIRED),
                        Exchange.class,
                        "warmMillis=0",
                        "rounds=1",
                        LONG_EXCHANGE)
                .succeed();

        assertThat(pair.client().report().share("shm")).isGreaterThan(0.9);
    }

    private static Jvm delayedBy(String time, Jvm jvm) {
        String strace =
                "strace -f --seccomp-bpf -o trace -e trace=epoll_create1 -e inject=epoll_create1:when=1:delay_enter=";
        return jvm.under((strace + time).split(" ", -1));
    }

    @ParameterizedTest
    @MethodSource("io.rdmasock.testapps.harness.Jdk#all")
    void aTimeOutThatEndsFirstCarriesTheReason(Jdk jdk) throws IOException {
        // This server has an agent, so the client waits for at least two seconds for it to take offers.
        Jvm server = Jvm.withAgent(Jdk.CURRENT, "connect * 1");
        Child client = start(
                        server,
                        Jvm.withAgent(jdk, Jvm.REQUIRED),
                        TimedConnect.class,
                        "millis=1000",
                        new Gates(host).argument())
                .client()
                .succeed();

        assertThat(List.of(client.value("socket"), client.value("adaptor")))
                .allSatisfy(outcome -> assertThat(outcome)
                        .startsWith(
                                "java.net.SocketTimeoutException: Connect timed out; rdma-sock: no link to 127.0.0.1:")
                        .contains("mode=require", "no agent takes offers"));
        assertThat(client.value("selected")).isEqualTo("false");
        assertThat(client.err()).containsPattern("a connect to .* was given up .* no agent takes offers");
    }

    @Test
    void aTimeOutOfTcpItselfIsNotBlamedOnTheLink() throws IOException {
        Child client = start(PLAIN, REQUIRED, TimedConnect.class, "full", "millis=200", new Gates(host).argument())
                .client()
                .succeed();

        assertThat(List.of(client.value("socket"), client.value("adaptor")))
                .containsOnly("java.net.SocketTimeoutException: Connect timed out");
        assertQuiet(client);
    }
}
