package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.faults.PausedSetUp;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A peer that is paused while it sets a link up, or between its MARK and its COMMIT, holds up no local call. */
class PausedSetUpIT extends WithFaults {
    @ParameterizedTest
    @ValueSource(ints = {0, 600_000})
    void shutdownInputEndsABlockedRead(int timeoutMillis) throws IOException {
        // A stall would end the link, and so wake the reader by another way.
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags("-Drdmasock.stall-timeout=1h");
        Pair pair = launch(jvm, instrumented(jvm), PausedSetUp.class, "timeout=" + timeoutMillis);
        assertNoViolation(pair);
        assertThat(pair.client().number("pauses")).isGreaterThan(5);
        // The last rounds came after the COMMIT, so the sweep did not end too early.
        assertThat(pair.client().report().count("connections.shm")).isGreaterThan(1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 600_000})
    void shutdownInputEndsABlockedReadOnPlainTcp(int timeoutMillis) throws IOException {
        assertNoViolation(launch(PLAIN, PLAIN, PausedSetUp.class, "timeout=" + timeoutMillis));
    }
}
