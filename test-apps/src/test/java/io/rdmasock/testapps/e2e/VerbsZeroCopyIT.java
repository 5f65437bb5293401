package io.rdmasock.testapps.e2e;

import static io.rdmasock.testapps.apps.DirectWrites.SIZE;
import static io.rdmasock.testapps.apps.DirectWrites.STEADY_WRITES;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.DirectWrites;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** That not one byte is copied is counted in the simulator, since here the reader may be slow enough to need copies. */
class VerbsZeroCopyIT extends OnDevice {
    @Test
    void aReusedBufferIsRegisteredOnceAndSurvivesAnInterruptAndACut() throws IOException {
        // A late DMA shows a buffer that was given back to the program too early.
        host.set("late_us=200");
        interruptAndCut(new DeviceFabric(host));
    }

    static void interruptAndCut(Fabric fabric) throws IOException {
        Gates gates = new Gates(fabric.clientHost());
        Pair pair = fabric.start(
                fabric.jvm(Jdk.CURRENT, Jvm.REQUIRED + "set zero-copy 1m\n"), DirectWrites.class, gates.argument());
        pair.client().value("writing");
        VerbsFailureIT.awaitRdma(fabric, pair.client());
        gates.open("writing");
        pair.client().value("steady");
        fabric.cut(fabric.clientHost(), 0);
        try {
            gates.open("cut");
            pair.succeed();
        } finally {
            fabric.mend(fabric.clientHost(), 0);
        }
        assertThat(pair.server().number("beforeInterrupt"))
                .isEqualTo(pair.client().number("beforeInterrupt"));
        assertThat(pair.server().number("intact")).isEqualTo(pair.client().number("sent"));
        AgentReport report = pair.client().report();
        assertThat(report.count("zeroCopy.registrations"))
                .as("one for each connection")
                .isEqualTo(2);
        assertThat(report.count("zeroCopy.sent")).isGreaterThan((long) STEADY_WRITES * SIZE / 2);
        assertThat(report.count("movedBack.stalled.count") + report.count("movedBack.link-failed.count"))
                .isPositive();
    }
}
