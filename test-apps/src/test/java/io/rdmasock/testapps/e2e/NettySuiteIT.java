package io.rdmasock.testapps.e2e;

import static io.rdmasock.testapps.e2e.Libraries.NETTY_SUITE_4_1;
import static io.rdmasock.testapps.e2e.Libraries.NETTY_SUITE_4_2;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Netty's own socket tests on shm, with epoll at one end or at both. It runs a selection of them, or all that apply
 * with {@code -DwholeNettySuite=true}.
 */
@Tag("products")
@Order(3)
class NettySuiteIT extends OnHost {
    /** Netty allows some of its tests only 3 s, which a loaded machine can exceed. None of those is selected. */
    private static final List<String> SELECTION = List.of(
            "SocketEchoTest#testSimpleEcho",
            "SocketEchoTest#testSimpleEchoNotAutoRead",
            "SocketConnectionAttemptTest",
            "SocketFileRegionTest#testFileRegion",
            "SocketGatheringWriteTest#testGatheringWrite",
            "SocketGatheringWriteTest#testGatheringWriteWithCompositeNotAutoRead",
            "SocketHalfClosedTest#testAllDataReadAfterHalfClosure");

    /**
     * These are selected too. They close their connections so soon that the scheduler decides whether those move. So
     * they run twice: once on connections that have waited for their link, and once racing its set-up.
     */
    private static final List<String> BRIEF = List.of(
            "CompositeBufferGatheringWriteTest",
            "SocketAutoReadTest",
            "SocketConnectTest#testLocalAddressAfterConnect",
            "SocketFileRegionTest#testFileRegionCountLargerThenFile",
            "SocketHalfClosedTest#testAllDataReadClosure",
            "SocketHalfClosedTest#testHalfClosureOnlyOneEventWhenAutoRead",
            "SocketRstTest",
            "SocketShutdownOutputByPeerTest",
            "SocketShutdownOutputBySelfTest");

    /** These sleep for seconds, so the selection has them only with epoll at both ends. */
    private static final List<String> SLOW = List.of("SocketReadPendingTest");

    /** The classes that take their channels from the suite's bootstraps, and can run without OpenSSL. */
    private static final List<String> WHOLE = List.of(
            "SocketEchoTest",
            "CompositeBufferGatheringWriteTest",
            "SocketAutoReadTest",
            "SocketBufReleaseTest",
            "SocketCancelWriteTest",
            "SocketChannelNotYetConnectedTest",
            "SocketCloseForciblyTest",
            "SocketConditionalWritabilityTest",
            "SocketConnectTest",
            "SocketConnectionAttemptTest",
            "SocketDataReadInitialStateTest",
            "SocketExceptionHandlingTest",
            "SocketFileRegionTest",
            "SocketFixedLengthEchoTest",
            "SocketGatheringWriteTest",
            "SocketHalfClosedTest",
            "SocketObjectEchoTest",
            "SocketReadPendingTest",
            "SocketRstTest",
            "SocketShutdownOutputByPeerTest",
            "SocketShutdownOutputBySelfTest",
            "SocketSpdyEchoTest",
            "SocketSslGreetingTest",
            "SocketSslSessionReuseTest",
            "SocketStartTlsTest",
            "SocketStringEchoTest",
            "WriteBeforeRegisteredTest");

    private static final List<String> ONLY_IN_4_2 = List.of("SocketChannelEOFTest");

    private static final List<String> NEVER = List.of(
            // These two connect to another host.
            "SocketConnectionAttemptTest#testConnectCancellation",
            "SocketConnectionAttemptTest#testConnectTimeout",
            // Netty has disabled this one.
            "SocketShutdownOutputBySelfTest#testWriteAfterShutdownOutputNoWritabilityChange",
            // This one needs netty-tcnative.
            "SocketSslSessionReuseTest#testSslSessionTrustManagerResumption");

    /** The reasons of a connection that is refused, or closed at some step of its link's set-up. */
    private static final List<String> ENDED_BEFORE_MOVING =
            List.of("no-agent", "no-offer", "unknown-connection", "starting", "closed");

    @ParameterizedTest
    @CsvSource({
        "EDGE_TRIGGERED,EDGE_TRIGGERED",
        "EDGE_TRIGGERED,NIO",
        "NIO,EDGE_TRIGGERED",
        "LEVEL_TRIGGERED,LEVEL_TRIGGERED",
        "LEVEL_TRIGGERED,NIO",
        "NIO,LEVEL_TRIGGERED"
    })
    void theTestsOfNetty41PassOnLinks(String server, String client) throws IOException, ClassNotFoundException {
        assertPassOnLinks(NETTY_SUITE_4_1, Jdk.CURRENT, server, client);
    }

    /** Netty 4.2 has no edge-triggered mode. */
    @ParameterizedTest
    @CsvSource({"LEVEL_TRIGGERED,LEVEL_TRIGGERED", "LEVEL_TRIGGERED,NIO", "NIO,LEVEL_TRIGGERED"})
    void theTestsOfNetty42PassOnLinks(String server, String client) throws IOException, ClassNotFoundException {
        assertPassOnLinks(NETTY_SUITE_4_2, Jdk.newest(), server, client);
    }

    private void assertPassOnLinks(Libraries suite, Jdk jdk, String server, String client)
            throws IOException, ClassNotFoundException {
        assumeTrue(host.isIsolated(), "Netty's tests run only in a network namespace");
        // Netty checks the text of some exceptions only in an English locale.
        Child run = suite.on(Jvm.withAgent(jdk, Jvm.REQUIRED))
                .flags("-ea", "-Duser.language=en", "-Duser.country=US", "-XX:TieredStopAtLevel=1")
                .flags("-Dsuite.server=" + server, "-Dsuite.client=" + client)
                .start(
                        host,
                        Libraries.program("NettySuite"),
                        "linked=" + String.join(",", BRIEF),
                        "tests=" + String.join(",", tests(suite, server.equals(client))),
                        "without=" + String.join(",", NEVER))
                .succeed();
        assertThat(run.value("server")).isEqualTo(server);
        assertThat(run.value("client")).isEqualTo(client);
        assertThat(run.value("all-linked")).isEqualTo("true");
        AgentReport report = run.report();
        // The report counts both ends of a connection. Some tests close theirs before it can move.
        long ends = 2 * run.number("connections");
        assertThat(report.count("connections.shm")).isGreaterThan(ends / 2);
        assertThat(report.reasonsForTcp()).isSubsetOf(ENDED_BEFORE_MOVING);
        // Most streams have only a few MiB, and each may put 1 MiB on TCP while it moves.
        assertThat(host.loopbackBytes()).isLessThan(report.count("bytes.shm.sent") / 2);
    }

    private static List<String> tests(Libraries suite, boolean epollAtBothEnds) {
        boolean whole = Boolean.getBoolean("wholeNettySuite");
        List<String> tests = new ArrayList<>(whole ? WHOLE : SELECTION);
        if (whole && suite == NETTY_SUITE_4_2) {
            tests.addAll(ONLY_IN_4_2);
        }
        if (!whole) {
            tests.addAll(BRIEF);
        }
        if (!whole && epollAtBothEnds) {
            tests.addAll(SLOW);
        }
        return tests;
    }
}
