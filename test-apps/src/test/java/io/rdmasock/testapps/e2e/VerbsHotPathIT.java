package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Counts that carry over to hardware. Copies are counted in the simulator. */
class VerbsHotPathIT extends InLab {
    @Test
    void aSmallWriteIsOnePostWithNoAllocationRegistrationOrSystemCallOfOurs() throws IOException {
        // Emulation makes every wait long, so it takes this setting to keep both ends polling.
        Jvm jvm = jvm(Jdk.CURRENT, Jvm.REQUIRED).flags("-Drdmasock.spin=1s");
        Pair pair = lab.start(jvm, Latency.class, "warmMillis=8000", "millis=10000");
        Child client = pair.client();
        client.value("measuring");
        String regions = lab.second.shell("rdma resource show mr");
        assertThat(lab.second.shell("sleep 2; rdma resource show mr"))
                .isEqualTo(regions)
                .hasLineCount(1);
        long roundTrips = pair.succeed().client().number("count");

        // Soft-RoCE's doorbell for a post is a write. A thread that had stopped polling would read its wake-up.
        assertThat(client.number("writeCalls")).isBetween(roundTrips, roundTrips + roundTrips / 20);
        assertThat(client.number("readCalls")).isLessThan(roundTrips / 4);
        assertThat(client.number("allocatedBytes")).isLessThan(roundTrips);
    }
}
