package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class ExchangeIT extends OnHost {
    private static final long BYTES = 256 << 20;

    static Stream<Arguments> everyApiOnEveryJdk() {
        return Jdk.all().stream().flatMap(jdk -> Stream.of(Api.values()).map(api -> Arguments.of(api, jdk)));
    }

    @ParameterizedTest
    @MethodSource("everyApiOnEveryJdk")
    void seededBytesCrossSharedMemoryBothWaysAtOnce(Api api, Jdk jdk) throws IOException {
        assertCarriedByShm(Jvm.withAgent(jdk, Jvm.EVERYTHING), "api=" + api);
    }

    @ParameterizedTest
    @EnumSource(names = {"SOCKET", "CHANNEL", "SELECTOR"})
    void virtualThreadsUseTheLinkToo(Api api) throws IOException {
        assumeTrue(Jdk.newest().hasVirtualThreads(), "TEST_JDKS names no JDK with virtual threads");
        // With one carrier thread, a wait that pinned it would block the other direction. JDK 21's own select pins it.
        int carriers = api == Api.SELECTOR && Jdk.newest().feature() < 25 ? 4 : 1;
        assertCarriedByShm(
                Jvm.withAgent(Jdk.newest(), Jvm.EVERYTHING)
                        .flags("-Dvirtual=true", "-Djdk.virtualThreadScheduler.maxPoolSize=" + carriers),
                "api=" + api);
    }

    @Test
    void ipv6MovesToo() throws IOException {
        assertCarriedByShm(AGENT, "host=::1");
    }

    @Test
    void theJvmsOwnChecksOfNativeCodeFindNothing() throws IOException {
        assertCarriedByShm(
                AGENT.flags("-Xcheck:jni", "-XX:+UnlockDiagnosticVMOptions", "-XX:+BytecodeVerificationLocal"),
                "api=SELECTOR");
    }

    private void assertCarriedByShm(Jvm jvm, String argument) throws IOException {
        Gates gates = new Gates(host);
        gates.open("warm");
        Pair pair = Pair.start(
                host, jvm.optimizing(), Exchange.class, argument, gates.argument(), "bytes=" + BYTES, "linked");
        pair.client().value("played");
        long before = host.loopbackBytes();
        gates.open("played");
        pair.succeed();

        assertThat(host.loopbackBytes() - before).isLessThan(2 * BYTES / 20);
        for (Child end : pair.both()) {
            assertThat(end.number("intact")).isEqualTo(BYTES);
            assertThat(end.report().count("bytes.shm.eager.sent")).isPositive();
            assertThat(end.report().count("bytes.shm.rendezvous.sent")).isGreaterThan(BYTES * 7 / 10);
            assertThat(end.out()).doesNotContainIgnoringCase("warning");
            assertQuiet(end);
        }
    }

    @ParameterizedTest
    @CsvSource({"SOCKET,true", "SOCKET,false", "CHANNEL,true", "CHANNEL,false", "SELECTOR,true", "SELECTOR,false"})
    void withTheAgentOnOneSideTheStreamIsPlainTcp(Api api, boolean onServer) throws IOException {
        long bytes = 32 << 20;
        long before = host.loopbackBytes();
        Pair pair = start(
                        onServer ? AGENT : PLAIN,
                        onServer ? PLAIN : AGENT,
                        Exchange.class,
                        "api=" + api,
                        "greeting",
                        "bytes=" + bytes)
                .succeed();

        assertThat(host.loopbackBytes() - before).isGreaterThan(2 * bytes);
        assertThat(pair.client().number("intact")).isEqualTo(bytes);
        assertThat(pair.server().number("intact")).isEqualTo(bytes);
        Child withAgent = onServer ? pair.server() : pair.client();
        assertThat(withAgent.report().reasonsForTcp()).containsExactly(onServer ? "no-offer" : "no-agent");
        assertQuiet(withAgent);
    }

    @Test
    void aServerThatSpeaksFirstMovesLater() throws IOException {
        Pair pair =
                Pair.start(host, AGENT, Exchange.class, "greeting", "linked").succeed();

        assertThat(pair.client().number("intact")).isEqualTo(BYTES);
        assertThat(pair.client().report().share("shm")).isGreaterThan(0.9);
    }
}
