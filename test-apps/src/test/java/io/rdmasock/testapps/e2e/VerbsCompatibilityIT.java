package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The current jar and release 0.1.0 work together over verbs. */
class VerbsCompatibilityIT extends InLab {
    @ParameterizedTest
    @EnumSource(MixedReleases.OldEnd.class)
    void aRequiredLinkCarriesBytesAndMovesBack(MixedReleases.OldEnd oldEnd) throws IOException {
        // A paused peer must not end the link before the test does: emulated guests can pause for seconds.
        Jvm jvm = jvm(Jdk.CURRENT, Jvm.REQUIRED).flags("-Drdmasock.stall-timeout=1h");
        MixedReleases stream =
                new MixedReleases(lab.first, lab.second, jvm, oldEnd, "rdma", 3 << 20, "pauseMillis=250");
        stream.awaitLink();
        stream.moveBackToTcp();
        stream.assertEndsIntact();
    }
}
