package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.LocalHost;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What a program sees with the agent is compared with what it sees on plain TCP, on the same JDK. */
@Order(2)
class ConformanceIT extends OnHost {
    private static final String SEQUENCES = "sequences=" + Integer.getInteger("sequences", 60);

    private static final String SHARED = Jvm.REQUIRED + "set shared-links true\n";

    static List<Jdk> jdks() {
        return Jdk.all();
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void everyPairingShowsWhatTcpShows(Jdk jdk) throws IOException {
        // The scenarios mostly wait, so they run side by side; each has a loopback of its own to count.
        try (LocalHost first = new LocalHost();
                LocalHost second = new LocalHost();
                LocalHost third = new LocalHost()) {
            Child onTcp = Transcripts.start(host, Jvm.plain(jdk), SEQUENCES);
            Child oneSided = Transcripts.start(host, Jvm.withAgent(jdk, "connect * *"), SEQUENCES);
            Child otherSided = Transcripts.start(host, Jvm.withAgent(jdk, "bind * *"), SEQUENCES);
            if (!host.isIsolated()) {
                onTcp.status();
                oneSided.status();
                otherSided.status();
            }
            Child required =
                    Transcripts.start(first, Jvm.withAgent(jdk, Jvm.REQUIRED), SEQUENCES, "linked", "required");
            if (!first.isIsolated()) {
                required.status();
            }
            Child preferred = Transcripts.start(second, Jvm.withAgent(jdk, Jvm.EVERYTHING), SEQUENCES, "linked");
            if (!second.isIsolated()) {
                preferred.status();
            }
            Child shared = Transcripts.start(third, Jvm.withAgent(jdk, SHARED), SEQUENCES, "linked", "required");

            Transcripts.assertSame(oneSided, onTcp);
            Transcripts.assertSame(otherSided, onTcp);
            assertThat(oneSided.report().count("stayedOnTcp.no-agent.count")).isPositive();
            assertThat(otherSided.report().count("stayedOnTcp.no-offer.count")).isPositive();
            assertThat(shared.report().count("sharedLinks.sent"))
                    .isEqualTo(shared.report().count("bytes.shm.sent"));
            for (Child linked : List.of(required, preferred, shared)) {
                Transcripts.assertSame(linked, onTcp);
                Transcripts.assertStayedOn("shm", linked);
                assertQuiet(linked);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void timedCallsKeepTheirTimeoutsWhateverTheSpin(Jdk jdk) throws IOException {
        for (String virtual : jdk.hasVirtualThreads() ? List.of("false", "true") : List.of("false")) {
            String flag = "-Dvirtual=" + virtual;
            Child onTcp = Transcripts.start(host, Jvm.plain(jdk).flags(flag), "only=^timed")
                    .succeed();
            Jvm spinning = Jvm.withAgent(jdk, Jvm.REQUIRED + "set spin 60s\n").flags(flag);
            Child linked = Transcripts.start(host, spinning, "only=^timed", "linked", "required");

            Transcripts.assertSame(linked, onTcp);
            assertThat(linked.report().count("connections.shm")).isGreaterThanOrEqualTo(8);
        }
    }

    @Test
    void virtualThreadsSeeWhatTheySeeOnTcp() throws IOException {
        Jdk jdk = Jdk.newest();
        assumeTrue(jdk.hasVirtualThreads(), "TEST_JDKS names no JDK with virtual threads");
        // On TCP, a virtual thread's blocking write to a channel is short once the socket is full, by no fixed amount.
        String only = "only=^(?!aBlockingWriteIsNeverShort|filesFollow|transferTo|callsThatBlockOnANew)";
        Child onTcp = Transcripts.start(host, Jvm.plain(jdk).flags("-Dvirtual=true"), only)
                .succeed();
        for (String rules : List.of(Jvm.REQUIRED, SHARED)) {
            Child linked = Transcripts.start(
                    host, Jvm.withAgent(jdk, rules).flags("-Dvirtual=true"), only, "linked", "required");
            Transcripts.assertSame(linked, onTcp);
            Transcripts.assertStayedOn("shm", linked);
        }
    }
}
