package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.faults.FaultSweep;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Throws at the Nth allocation, copy or method entry in the agent, and checks that each stream is right or reset. */
@Order(1)
class FaultInjectionIT extends WithSweeps {
    private static final int EVERY_N = Integer.MAX_VALUE;

    @Override
    TestHost sweptHost() {
        return host;
    }

    @Override
    String link() {
        return "shm";
    }

    @ParameterizedTest
    @CsvSource({"connector,SOCKET,false", "acceptor,SELECTOR,false", "connector,SELECTOR,true", "acceptor,SOCKET,true"})
    void aFailedAllocationLeavesTheStreamRightOrReset(String faulty, Api api, boolean newestJdk) throws IOException {
        Child child = sweep("ALLOCATION", faulty, api, newestJdk, Jvm.REQUIRED, EVERY_N);
        assertAllocationsFailed(child, faulty, child.number("points"));
    }

    @ParameterizedTest
    @CsvSource({"connector,CHANNEL,false", "acceptor,SOCKET,true"})
    void aFailedAllocationDuringATakeoverLeavesTheStreamRightOrReset(String faulty, Api api, boolean newestJdk)
            throws IOException {
        Child child = sweep("ALLOCATION", faulty, api, newestJdk, Jvm.EVERYTHING, 60);
        assertThat(child.number("intact")).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"connector,SELECTOR,false", "acceptor,SOCKET,true"})
    void aFailedCopyLeavesTheStreamRightOrReset(String faulty, Api api, boolean newestJdk) throws IOException {
        Child child = sweep("COPY", faulty, api, newestJdk, Jvm.REQUIRED, EVERY_N);
        assertThat(child.number("cut-short")).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"connector,SELECTOR,true", "acceptor,CHANNEL,false"})
    void aRunOfFailedAllocationsLeavesTheStreamRightOrReset(String faulty, Api api, boolean newestJdk)
            throws IOException {
        Child child = sweep("FULL_HEAP", faulty, api, newestJdk, Jvm.REQUIRED, 50);
        assertAllocationsFailed(child, faulty, 50);
    }

    @ParameterizedTest
    @CsvSource({"connector,CHANNEL,true", "acceptor,SELECTOR,false"})
    void aStackOverflowInAnyMethodLeavesTheStreamRightOrReset(String faulty, Api api, boolean newestJdk)
            throws IOException {
        Child child = sweep("STACK", faulty, api, newestJdk, Jvm.REQUIRED, 300);
        assertThat(child.number("cut-short")).isPositive();
    }

    @ParameterizedTest
    @CsvSource({
        "COPY,connector,SELECTOR,600",
        "ALLOCATION,connector,SOCKET,100000",
        "ALLOCATION,acceptor,SELECTOR,100000",
        "STACK,acceptor,SELECTOR,300"
    })
    void aFaultOnASharedLinkLeavesTheStreamRightOrReset(String fault, String faulty, Api api, int samples)
            throws IOException {
        Child child = sweepOn(true, fault, faulty, api, Jdk.CURRENT, Jvm.REQUIRED, samples);
        assertThat(child.report().count("sharedLinks.sent")).isPositive();
        assertThat(child.report().count("internalErrors")).isPositive();
    }

    /** A shared link has thousands of copies, of which the default run takes a sample. */
    @Tag("full")
    @Test
    void everyFailedCopyOnASharedLinkLeavesTheStreamRightOrReset() throws IOException {
        aFaultOnASharedLinkLeavesTheStreamRightOrReset("COPY", "connector", Api.SELECTOR, EVERY_N);
    }

    @ParameterizedTest
    @EnumSource(names = {"SOCKET", "SELECTOR"})
    void theScriptCompletesOnPlainTcp(Api api) throws IOException {
        assertNoViolation(launch(PLAIN, PLAIN, FaultSweep.class, "api=" + api, "to=0"));
    }

    /**
     * A failed allocation in a required connect fails that connect. An acceptor allocates only while it sets a link
     * up, and the offer is then repeated, so all its streams may well arrive whole.
     */
    private static void assertAllocationsFailed(Child child, String faulty, long rounds) throws IOException {
        assertThat(child.number("intact") + child.number("cut-short"))
                .as("rounds in which a fault was injected")
                .isGreaterThan(rounds / 2);
        assertThat(child.report().count("internalErrors")).isGreaterThan(rounds / 2);
        assertThat(child.number(faulty.equals("connector") ? "cut-short" : "intact"))
                .isPositive();
    }

    /** Gives each round a link of its own. Returns the faulty JVM. */
    private Child sweep(String fault, String faulty, Api api, boolean newestJdk, String rules, int samples)
            throws IOException {
        Child child = sweepOn(false, fault, faulty, api, newestJdk ? Jdk.newest() : Jdk.CURRENT, rules, samples);
        assertThat(child.report().count("bytes.shm.rendezvous.sent")).isPositive();
        return child;
    }
}
