package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Latency;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Counts that carry over to hardware. Copies are counted in the simulator. */
class VerbsHotPathIT extends InLab {
    @Test
    void aSmallWriteIsOnePostWithNoAllocationRegistrationOrSystemCallOfOurs() throws IOException {
        // Emulation makes every wait long, so it takes this setting to keep both ends polling.
        Jvm jvm = jvm(Jdk.CURRENT, Jvm.REQUIRED).flags("-Drdmasock.spin=1s");
        Pair pair = lab.start(jvm, Latency.class, "warmMillis=12000", "millis=12000");
        Child client = pair.client();
        client.value("measuring");
        String regions = lab.second.shell("rdma resource show mr");
        Path file = client.folder().resolve("calls");
        // The application's thread is the JVM's second.
        lab.second.shell(
                "timeout -s INT 5 strace -c -U calls,name -o '%s' -p $(ls /proc/%d/task | sort -n | sed -n 2p) || true"
                        .formatted(file, client.pid()));
        assertThat(lab.second.shell("rdma resource show mr")).isEqualTo(regions).hasLineCount(1);
        pair.succeed();

        // Soft-RoCE's doorbell for a post is a write, and a poll that finds nothing for long offers its core.
        Map<String, Long> calls = SystemCalls.in(file);
        long posts = calls.get("write");
        long others = calls.get("total")
                - posts
                - calls.getOrDefault("sched_yield", 0L)
                - calls.getOrDefault("clock_gettime", 0L);
        assertThat(others).as("%s", calls).isLessThan(posts / 4);
        assertThat(posts).isBetween(100L, client.number("count"));
        assertThat(client.number("allocatedBytes")).isLessThan(8 * client.number("count"));
    }
}
