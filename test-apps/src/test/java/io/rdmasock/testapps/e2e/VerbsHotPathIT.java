package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceCounts;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Counts that carry over to hardware. Copies are counted in the simulator. It runs alone, because two ends that poll
 * make few round trips unless each has a core.
 */
@Isolated
class VerbsHotPathIT extends OnDevice {
    private static final int MESSAGE_BYTES = 64;

    private static final Jvm SPINNING = REQUIRING.optimizing().flags("-Drdmasock.spin=1s");

    private Pair start(Jvm jvm, Class<?> main, int bytes) throws IOException {
        return start(jvm, jvm, main, "size=" + bytes, "warmMillis=1500", "millis=1000");
    }

    @Test
    void aSmallWriteIsOnePostWithNoAllocationRegistrationOrSystemCall() throws IOException {
        Pair pair = start(SPINNING, Latency.class, MESSAGE_BYTES);
        Child client = pair.client();
        client.value("measuring");
        DeviceCounts warm = host.counts(client);
        assertThat(host.regionLengths(client)).hasSize(1);
        assertThat(warm.count("live_thread_domains")).isOne();
        long roundTrips = pair.succeed().client().number("count");

        DeviceCounts all = host.counts(client);
        assertThat(all.since(warm).count("registrations")).isZero();
        long messages = client.report().count("bytes.rdma.sent") / MESSAGE_BYTES;
        assertThat(messages).isGreaterThanOrEqualTo(roundTrips);
        assertThat(all.count("doorbells")).isBetween(messages, messages + messages / 20);
        assertThat(all.count("receive_calls")).isLessThan(messages / 4);
        assertThat(all.count("completions")).isLessThan(messages + messages / 10);
        assertThat(all.count("arms")).isLessThan(messages / 20);
        // A thread that had stopped polling would read its wake-up, and its peer would have written that.
        assertThat(client.number("writeCalls")).isLessThan(roundTrips / 20);
        assertThat(client.number("readCalls")).isLessThan(roundTrips / 20);
        assertThat(client.number("allocatedBytes")).isLessThan(roundTrips);
    }

    @ParameterizedTest
    @CsvSource({"64,16", "4096,3"})
    void aStreamsWritesShareTheirPostsAndPolls(int bytes, int writesPerPost) throws IOException {
        // The checks would slow large writes to a pace at which none is held.
        host.set("check=0");
        Pair pair = start(SPINNING, Bandwidth.class, bytes);
        Child client = pair.client();
        client.value("measuring");
        DeviceCounts warm = host.counts(client);
        long writes = pair.succeed().client().number("count") / bytes;

        DeviceCounts later = host.counts(client).since(warm);
        assertThat(later.count("doorbells")).isBetween(1L, later.bytes() / bytes / writesPerPost);
        assertThat(later.count("polls") - later.count("empty_polls")).isLessThan(later.count("doorbells"));
        assertThat(later.count("registrations")).isZero();
        assertThat(client.number("allocatedBytes")).isLessThan(writes);
    }

    /** The JDK's poller sleeps on the link all the while. */
    @Test
    void aVirtualThreadThatIsAnsweredAtOnceNeitherParksNorWakesThePoller() throws IOException {
        Jdk jdk = Jdk.newest();
        assumeTrue(jdk.hasVirtualThreads(), "TEST_JDKS names no JDK with virtual threads");
        Jvm jvm = Jvm.withAgent(jdk, REQUIRE_RDMA).optimizing().flags("-Drdmasock.spin=1s", "-Dvirtual=true");
        Pair pair = start(jvm, SPINNING, Latency.class, "warmMillis=3000", "millis=1500");
        pair.client().value("measuring");
        DeviceCounts warm = host.counts(pair.server());
        DeviceCounts later = host.counts(pair.succeed().server()).since(warm);
        assertThat(later.count("arms")).isLessThan(later.count("doorbells") / 10);
    }

    @Test
    void aFirstLinkGeneratesNoStubsAndNeedsNoThreadDomain() throws IOException {
        host.set("thread_domains=0");
        Jvm jvm = REQUIRING.flags("-Xlog:class+load:file=classes");
        for (Child end : start(jvm, jvm, Many.class).succeed().both()) {
            assertThat(end.report().count("connections.rdma")).isPositive();
            assertThat(Files.readString(end.folder().resolve("classes")))
                    .contains("LibIbverbsStubs")
                    .doesNotContain("jnr.ffi.");
        }
        assertThat(host.counts().count("live_thread_domains")).isZero();
    }
}
