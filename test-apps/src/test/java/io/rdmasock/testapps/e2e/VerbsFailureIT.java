package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;

/** RDMA that breaks under a checked stream. {@code -Dcuts=N} cuts it more often. */
class VerbsFailureIT extends OnDevice {
    /** More than a link can hold. */
    private static final long ENOUGH = 3 << 19;

    @Test
    void aStreamOutlivesCutsAndItsDevice() throws IOException {
        cutAndRemove(new DeviceFabric(host));
    }

    @Test
    void theFlightRecorderAndTheLogGetEachMoveAndStall() throws IOException {
        Jvm jvm = PREFERRING.flags(
                "-Drdmasock.stall-timeout=500ms", "-Drdmasock.log=logs/agent.log", "-Drdmasock.log-level=debug");
        Instant start = Instant.now();
        Flow flow = Flow.start(
                new Pair.Side(host, PREFERRING.flags("-Drdmasock.stall-timeout=1m")),
                new Pair.Side(
                        host, jvm.flags("-XX:StartFlightRecording:filename=events.jfr", "-Xlog:jfr+startup=off")));
        Child client = flow.pair().client();
        Fabric fabric = new DeviceFabric(host);
        awaitRdma(fabric, client);
        Path log = client.folder().resolve("logs/agent.log");
        fabric.cut(host, 0);
        client.awaitThat("stalled", () -> Files.readString(log).contains("has left rdma"));
        fabric.mend(host, 0);
        flow.endsIntact();

        List<RecordedEvent> events = RecordingFile.readAllEvents(client.folder().resolve("events.jfr")).stream()
                .filter(event -> event.getEventType().getName().startsWith("io.rdmasock."))
                .toList();
        assertThat(events)
                .extracting(event -> event.getEventType().getName())
                .contains("io.rdmasock.Move", "io.rdmasock.Stall", "io.rdmasock.MoveBack");
        assertThat(events)
                .allMatch(event -> event.getString("link").equals("rdma"))
                .anyMatch(event ->
                        event.hasField("reason") && event.getString("reason").equals("stalled"));

        assertThat(client.err()).isEmpty();
        assertThat(Files.readString(log))
                .contains(" INFO rdma-sock: version ", " DEBUG rdma-sock: " + host.address() + ":")
                .containsPattern(" WARNING rdma-sock: .* within stall-timeout");
        assertThat(Files.readAllLines(log))
                .allSatisfy(line -> assertThat(Instant.parse(line.split(" ", 2)[0]))
                        .isBetween(start.minus(Duration.ofMillis(1)), Instant.now()));
    }

    static void awaitRdma(Fabric fabric, Child sender) throws IOException {
        Wire before = fabric.sentBy(sender, 0);
        sender.awaitThat(
                "used RDMA", () -> fabric.sentBy(sender, 0).since(before).writes() > 200_000);
    }

    /** Leaves the client's device removed. */
    static void cutAndRemove(Fabric fabric) throws IOException {
        int cuts = Integer.getInteger("cuts", 2);
        Jvm jvm = fabric.jvm(Jdk.CURRENT, Jvm.EVERYTHING).flags("-Xcheck:jni");
        Flow flow = fabric.startFlow(jvm, "forks", "pauseMillis=250");
        Child client = flow.pair().client();
        for (int cut = 0; cut < cuts; cut++) {
            Child sender = flow.pair().both().get(cut % 2);
            awaitRdma(fabric, sender);
            fabric.cut(sender.testHost(), 0);
            flow.goesOn(ENOUGH);
            fabric.mend(sender.testHost(), 0);
        }
        awaitRdma(fabric, client);
        Child removal = fabric.removeDevice();
        client.awaitThat("left RDMA", () -> {
            Wire before = fabric.sentBy(client, 0);
            flow.goesOn(ENOUGH);
            return fabric.sentBy(client, 0).since(before).writes() == 0;
        });
        flow.endsIntact();
        removal.succeed();

        assertThat(client.report().count("movedBack.stalled.count")
                        + client.report().count("movedBack.link-failed.count"))
                .isGreaterThan(cuts);
        assertThat(client.report().count("movedBack.closed.count"))
                .as("links that outlived the device")
                .isZero();
        assertThat(client.value("inherited")).isEqualTo("[0 1 2]");
        assertThat(client.out() + client.err())
                .doesNotContainIgnoringCase("warning")
                .doesNotContain("internal error");
    }
}
