package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.faults.FaultSweep;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;

/** Runs and judges {@link FaultSweep} on one kind of link. */
abstract class WithSweeps extends WithFaults {
    abstract TestHost sweptHost();

    /** The link's name in a report. */
    abstract String link();

    /** Returns the faulty JVM. */
    Child sweepOn(boolean shared, String fault, String faulty, Api api, Jdk jdk, String rules, int samples)
            throws IOException {
        String sharing = "-Drdmasock.shared-links=" + shared;
        Jvm healthy = Jvm.withAgent(jdk, rules).flags(sharing);
        Jvm injected = instrumented(faultyAgent(jdk, rules)).flags(sharing);
        boolean connects = faulty.equals("connector");
        Pair pair = launch(
                sweptHost(),
                connects ? healthy : injected,
                connects ? injected : healthy,
                FaultSweep.class,
                "fault=" + fault,
                "faulty=" + faulty,
                "api=" + api,
                rules.contains("mode=require") ? "require" : "prefer",
                "samples=" + samples);
        Child child = connects ? pair.client() : pair.server();
        assertNoViolation(pair);
        assertThat(child.report().count("bytes." + link() + ".eager.sent")).isPositive();
        assertThat((connects ? pair.server() : pair.client()).report().count("internalErrors"))
                .as("internal errors in the healthy JVM")
                .isZero();
        return child;
    }
}
