package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Latency;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Counts, not times. It runs alone, since an end that has no core is not busy, and its peer rightly sleeps. */
@Isolated
class HotPathIT extends OnHost {
    @ParameterizedTest
    @EnumSource(names = {"SOCKET", "CHANNEL", "SELECTOR"})
    void aBusyConnectionNeitherAllocatesNorCallsTheKernel(Api api) throws IOException {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);
        Jvm traced = jvm.under("strace", "-f", "-c", "-U", "calls,name", "-o", "calls");
        Child client = start(jvm, traced, Latency.class, "api=" + api, "warmMillis=4000", "millis=3000")
                .succeed()
                .client();
        long roundTrips = client.number("count");
        assertThat(client.report().share("shm")).isGreaterThan(0.99);
        // The smallest object has 16 bytes, and a hand-off to another thread would take a system call.
        assertThat(client.number("allocatedBytes")).isLessThan(roundTrips);
        List<String> table = Files.readAllLines(client.folder().resolve("calls"));
        assertThat(Long.parseLong(
                        table.get(table.size() - 1).replace("total", "").strip()))
                .isLessThan(roundTrips / 5);
    }
}
