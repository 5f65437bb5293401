package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** Tests the software RDMA device itself. */
class SoftnicIT extends OnDevice {
    @Test
    void theAgentExchangesBytesBySendAndRdmaWrite() throws IOException {
        long bytes = 128 << 20;
        host.set("late_us=50");
        Pair pair = start(REQUIRING, REQUIRING, Exchange.class, "bytes=" + bytes, "warmMillis=0")
                .succeed();

        for (Child end : pair.both()) {
            assertThat(end.number("intact")).isEqualTo(bytes);
            assertThat(host.counts(end).sendBytes()).isPositive();
            assertThat(host.counts(end).writeBytes()).isGreaterThan(bytes / 2);
        }
        assertThat(host.verbsShare()).isGreaterThan(0.9);
    }
}
