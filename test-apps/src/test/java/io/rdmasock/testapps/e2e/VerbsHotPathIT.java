package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceCounts;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Counts that carry over to hardware. Copies are counted in the simulator. It runs alone, because two ends that poll
 * make few round trips unless each has a core.
 */
@Isolated
class VerbsHotPathIT extends OnDevice {
    private static final int MESSAGE_BYTES = 64;

    @Test
    void aSmallWriteIsOnePostWithNoAllocationRegistrationOrSystemCall() throws IOException {
        Jvm jvm = REQUIRING.optimizing().flags("-Drdmasock.spin=1s");
        Pair pair = start(jvm, jvm, Latency.class, "size=" + MESSAGE_BYTES, "warmMillis=2000", "millis=2000");
        Child client = pair.client();
        client.value("measuring");
        DeviceCounts warm = host.counts(client);
        assertThat(host.regionLengths(client)).hasSize(1);
        long roundTrips = pair.succeed().client().number("count");

        DeviceCounts all = host.counts(client);
        assertThat(all.since(warm).count("registrations")).isZero();
        long messages = client.report().count("bytes.rdma.sent") / MESSAGE_BYTES;
        assertThat(messages).isGreaterThanOrEqualTo(roundTrips);
        assertThat(all.count("doorbells")).isBetween(messages, messages + messages / 20);
        // A thread that had stopped polling would read its wake-up, and its peer would have written that.
        assertThat(client.number("writeCalls")).isLessThan(roundTrips / 20);
        assertThat(client.number("readCalls")).isLessThan(roundTrips / 20);
        assertThat(client.number("allocatedBytes")).isLessThan(roundTrips);
    }
}
