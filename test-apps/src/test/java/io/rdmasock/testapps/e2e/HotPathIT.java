package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.conformance.Conformance;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Counts allocations and system calls. It runs alone, because an end that waits for a core makes its peer sleep in the
 * kernel.
 */
@Isolated
class HotPathIT extends OnHost {
    private static final int MESSAGE_BYTES = 64;

    @ParameterizedTest
    @EnumSource(names = {"SOCKET", "CHANNEL", "SELECTOR"})
    void aBusyConnectionNeitherAllocatesNorCallsTheKernel(Api api) throws IOException {
        // Under strace a sleep costs ten times as much, and this setting is how the agent knows what one costs.
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).optimizing().flags("-Drdmasock.spin=1ms");
        Child client = start(
                        jvm,
                        traced(jvm),
                        Latency.class,
                        "api=" + api,
                        "size=" + MESSAGE_BYTES,
                        "warmMillis=4000",
                        "millis=3000")
                .succeed()
                .client();
        long roundTrips = client.number("count");
        assertThat(client.report().share("shm")).isGreaterThan(0.99);
        // The smallest object has 16 bytes, and a hand-off to another thread would take a system call.
        assertThat(client.number("allocatedBytes")).isLessThan(roundTrips);
        // Allocations are counted after the warm-up, but strace sees the whole run.
        long tracedRoundTrips = client.report().count("bytes.shm.sent") / MESSAGE_BYTES;
        assertThat(calls(client, "total")).isLessThan(tracedRoundTrips / 5);
    }

    @Test
    void withAPeerThatHasNoAgentAReadBlocksInTheKernel() throws IOException {
        Child client = start(PLAIN, traced(AGENT), Latency.class, "warmMillis=0", "millis=3000")
                .succeed()
                .client();

        assertThat(client.report().reasonsForTcp()).containsExactly("no-agent");
        assertThat(calls(client, "poll")).isLessThan(client.number("count") / 20);
    }

    @Test
    void withAPeerThatHasNoAgentAFileGoesBySendfile() throws IOException {
        Child both = traced(Jvm.withAgent(Jdk.CURRENT, "connect * *"))
                .start(host, Conformance.class, "only=filesFollow")
                .succeed();

        assertThat(both.report().count("bytes.tcp.sent")).isGreaterThan(3_000_000);
        assertThat(calls(both, "sendfile")).isGreaterThanOrEqualTo(2);
    }

    private static Jvm traced(Jvm jvm) {
        return jvm.under("strace", "-f", "-c", "-U", "calls,name", "-o", "calls");
    }

    private static long calls(Child traced, String name) throws IOException {
        List<String> table = Files.readAllLines(traced.folder().resolve("calls"));
        assertThat(table).last().asString().endsWith("total");
        return table.stream()
                .filter(line -> line.endsWith(" " + name))
                .mapToLong(line -> Long.parseLong(line.replace(name, "").strip()))
                .sum();
    }
}
