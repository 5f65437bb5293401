package io.rdmasock.core.setup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LoadTriggerTest {
    @Test
    void aYoungJvmLoadsTheCodeForBusyTrafficOnly() {
        LoadTrigger trigger = new LoadTrigger();
        long now = 0;
        for (; now < TimeUnit.SECONDS.toNanos(2); now += 500_000) {
            assertThat(trigger.count(1024, now)).isFalse();
        }
        assertThat(trigger.count(64 << 20, now)).isTrue();
        assertThat(new LoadTrigger().count(1, TimeUnit.SECONDS.toNanos(2))).isTrue();
    }
}
