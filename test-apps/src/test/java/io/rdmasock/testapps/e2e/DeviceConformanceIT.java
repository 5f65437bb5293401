package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceCounts;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What {@link ConformanceIT} compares on shm is compared on the software RDMA device, with late DMA. */
class DeviceConformanceIT extends OnDevice {
    private static final String SEQUENCES = "sequences=" + Integer.getInteger("sequences", 30);

    /** Twice the usual, since each message also has to wait for the device's thread. */
    private static final String PACE = "settleMillis=100";

    @Test
    void verbsShowWhatTcpShows() throws IOException {
        compareOn(Jdk.CURRENT);
    }

    @Tag("full")
    @Test
    void verbsShowWhatTcpShowsOnTheNewestJdk() throws IOException {
        compareOn(Jdk.newest());
    }

    private void compareOn(Jdk jdk) throws IOException {
        // The scenarios mostly wait, so they run side by side; each has a loopback of its own to count.
        try (DeviceHost first = new DeviceHost();
                DeviceHost second = new DeviceHost();
                DeviceHost third = new DeviceHost()) {
            Child onTcp = Transcripts.start(host, Jvm.plain(jdk), SEQUENCES, PACE, "host=" + host.address());
            Child required = startLinked(first, jdk, REQUIRE_RDMA, "required");
            Child preferred = startLinked(second, jdk, PREFER_RDMA, "preferred");
            Child shared = startLinked(third, jdk, REQUIRE_RDMA + "set shared-links true\n", "required");

            assertConforms(first, required, onTcp);
            assertConforms(second, preferred, onTcp);
            assertConforms(third, shared, onTcp);
            // Only a link of a connection's own uses RDMA_WRITE.
            assertThat(first.counts().writeBytes()).isPositive();
            assertThat(second.counts().writeBytes()).isPositive();
            assertThat(shared.report().count("sharedLinks.sent"))
                    .isEqualTo(shared.report().count("bytes.rdma.sent"));
        }
    }

    private static Child startLinked(DeviceHost on, Jdk jdk, String rules, String mode) throws IOException {
        on.set("late_us=100");
        Jvm jvm = Jvm.withAgent(jdk, rules + "set max-pinned 256m\n");
        return Transcripts.start(on, jvm, SEQUENCES, PACE, "host=" + on.address(), "linked", mode);
    }

    private static void assertConforms(DeviceHost on, Child linked, Child onTcp) throws IOException {
        LabConformance.awaitEnd(onTcp);
        LabConformance.awaitEnd(linked);
        Transcripts.assertSame(linked, onTcp);
        Transcripts.assertStayedOn("rdma", linked);
        OnHost.assertQuiet(linked);
        // Each scenario has seen its bytes leave TCP. The device must have delivered all that the agent got from links.
        DeviceCounts delivered = on.counts();
        assertThat(delivered.sendBytes()).isGreaterThan(linked.report().count("bytes.rdma.eager.received"));
        assertThat(delivered.writeBytes())
                .isGreaterThanOrEqualTo(linked.report().count("bytes.rdma.rendezvous.received"));
    }
}
