package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.LastWrites;
import io.rdmasock.testapps.apps.LastWrites.Ending;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceCounts;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A writer ends while its reader's JVM is stopped. Plain TCP runs too, because it defines what is right. */
@Execution(ExecutionMode.CONCURRENT)
class EndingsIT extends OnDevice {
    private static final int BYTES = 1_000_000;
    private static final int MAX_LOST_BY_KILL_ON_RDMA = 64 << 10;
    private static final Duration MAX_TIME_TO_END = Duration.ofSeconds(5);

    /** A stream may go back to TCP once its link is full, so these are below what a stopped reader's link holds. */
    private static final int MIN_BYTES_BY_SHM = 32 << 10;

    private static final int MIN_BYTES_BY_RDMA = 2 << 10;

    enum Transport {
        TCP(OnHost.PLAIN),
        SHM(Jvm.withAgent(Jdk.CURRENT, PREFER_RDMA.replace("rdma", "shm"))),
        RDMA(PREFERRING);

        @SuppressWarnings("ImmutableEnumChecker") // Nothing changes a Jvm's lists.
        final Jvm jvm;

        Transport(Jvm jvm) {
            this.jvm = jvm;
        }
    }

    static List<Arguments> cases() {
        List<Arguments> cases = new ArrayList<>();
        for (Transport transport : Transport.values()) {
            for (Ending ending : Ending.values()) {
                cases.add(Arguments.of(transport, ending, 256 << 10));
                cases.add(Arguments.of(transport, ending, 100));
            }
        }
        return cases;
    }

    @ParameterizedTest(name = "{0}, {1}, writes of {2} B")
    @MethodSource("cases")
    void acceptedBytesOutliveTheWriter(Transport transport, Ending ending, int writeBytes) throws IOException {
        Gates gates = new Gates(host);
        Pair pair = Pair.start(
                host,
                transport.jvm,
                LastWrites.class,
                gates.argument(),
                transport == Transport.TCP ? "onTcp" : "linked",
                "ending=" + ending,
                "size=" + writeBytes,
                "bytes=" + BYTES);
        Child reader = pair.server();
        Child writer = pair.client();
        writer.value("write");
        DeviceCounts before = host.counts(writer);

        reader.signal("STOP");
        gates.open("write");
        long accepted = writer.number("accepted");
        Duration timeToEnd = awaitEnd(writer, ending);
        reader.signal("CONT");
        reader.succeed();

        assertDelivered(reader, accepted, transport == Transport.RDMA && ending == Ending.KILL);
        assertThat(timeToEnd)
                .as("the time from the last write to the writer's end")
                .isLessThan(MAX_TIME_TO_END);
        if (ending == Ending.MOVE_BACK_CLOSE_AND_EXIT) {
            assertThat(writer.number("tcpBytes"))
                    .as("the bytes that took TCP before the close")
                    .isGreaterThanOrEqualTo(LastWrites.TCP_PAYLOAD_BYTES);
        }
        if (transport == Transport.SHM) {
            // The reader has sent as many bytes as it received before it was stopped.
            AgentReport report = reader.report();
            assertThat(report.count("bytes.shm.received") - report.count("bytes.shm.sent"))
                    .as("the last bytes that took shared memory")
                    .isGreaterThan(MIN_BYTES_BY_SHM);
        } else if (transport == Transport.RDMA) {
            assertThat(host.counts(writer).since(before).bytes())
                    .as("the last bytes that took the device")
                    .isGreaterThan(MIN_BYTES_BY_RDMA);
        }
    }

    private static Duration awaitEnd(Child writer, Ending ending) throws IOException {
        long start = System.nanoTime();
        if (ending == Ending.KILL) {
            writer.kill();
        } else {
            writer.succeed();
        }
        return Duration.ofNanos(System.nanoTime() - start);
    }

    /** The reader has checked that what it received is a prefix of the stream. */
    private static void assertDelivered(Child reader, long accepted, boolean mayReset) throws IOException {
        String end = reader.value("end");
        long allowedLoss = mayReset && end.equals("Connection reset") ? MAX_LOST_BY_KILL_ON_RDMA : 0;
        assertThat(reader.number("received"))
                .as("the bytes before the end (%s)", end)
                .isBetween(accepted - allowedLoss, accepted);
        assertThat(end).isIn(mayReset ? List.of("clean", "Connection reset") : List.of("clean"));
    }
}
