package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Who gets a link when the SYN does not identify a stream, and when the agents are of different releases. */
class IdentificationIT extends OnHost {
    /** With {@code tcp_timestamps=2}, connections share their timestamps' offset, as they do on many kernels. */
    @ParameterizedTest
    @CsvSource({
        "SOCKET, tcp_timestamps, 0",
        "SELECTOR, tcp_timestamps, 0",
        "CHANNEL, tcp_timestamps, 2",
        "ASYNC, tcp_timestamps, 2",
        "SELECTOR, tcp_syncookies, 2"
    })
    void aStreamOfLargeWritesIsIdentifiedByItsPayload(Api api, String setting, int value) throws IOException {
        assumeTrue(host.isIsolated(), "needs a network namespace");
        host.shell("echo " + value + " >/proc/sys/net/ipv4/" + setting);
        Flow flow =
                Flow.start(host, api == Api.SOCKET ? Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED) : AGENT, "api=" + api);
        flow.goesOnBySharedMemory(host);
        flow.endsIntact();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void agentsOfDifferentVersionsStayOnTcpIntact(boolean isServerNewer) throws IOException {
        long bytes = 32 << 20;
        Jvm newer = PatchedAgent.copy(host).ofNextVersion().jvm(Jdk.CURRENT, Jvm.EVERYTHING);
        Flow flow = Flow.start(
                new Pair.Side(host, isServerNewer ? newer : AGENT), new Pair.Side(host, isServerNewer ? AGENT : newer));
        Child client = flow.pair().client();
        client.awaitThat("met the other version", () -> client.err().contains("another version"));
        long before = host.loopbackBytes();
        flow.goesOn(bytes);
        flow.endsIntact();

        assertThat(host.loopbackBytes() - before).isGreaterThan(bytes);
        assertThat(client.report().reasonsForTcp()).containsExactly("other-version");
    }
}
