package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedQueuePair;
import io.rdmasock.core.wire.Resume;
import io.rdmasock.core.wire.Window;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The RDMA link's sizes and flow control on a modelled wire. */
class WireModelTest {
    /** In bytes a nanosecond: what docs/performance.md has measured of one core. */
    private static final double MEASURED_COPIES = 12;

    private static final double FREE_COPIES = Double.POSITIVE_INFINITY;

    @ParameterizedTest
    @CsvSource({"12,2000,1048576", "400,2000,1048576", "400,2000,131072", "400,2000,16384"})
    void oneStreamKeepsTheWireBusyWithOneCopyOnEachSideAndNoNewRegistration(
            double gigabits, long roundTripNanos, int writeBytes) {
        WireModel model = new WireModel(Window.SMALLEST, gigabits, roundTripNanos, FREE_COPIES);
        model.stream(writeBytes, 16 << 20);
        int chunks = model.world.environment.chunksTaken;
        assertThat(model.stream(writeBytes, 240 << 20) / gigabits).isBetween(0.95, 1.0);
        // Bytes that go through no queue are copied once, between the application and the link's buffer.
        assertThat(model.world.environment.chunksTaken).isEqualTo(chunks);
        assertThat(model.link.registrations + model.link.peer.registrations).isEqualTo(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 200, 400})
    void theAgreedWindowIsNeverTheLimitUpTo50Microseconds(int gigabits) {
        for (double copies : new double[] {FREE_COPIES, MEASURED_COPIES}) {
            for (int writeBytes : new int[] {1 << 20, 16 << 10}) {
                StringBuilder row = new StringBuilder();
                for (long micros : new long[] {2, 10, 50, 1000}) {
                    Window window = LinkLayout.windowFor(gigabits, micros * 1000);
                    double reached = reached(window, gigabits, micros, copies, writeBytes);
                    row.append(String.format(Locale.ROOT, " %4d us: %5.1f", micros, reached));
                    if (micros <= 50) {
                        assertThat(reached)
                                .as(row.toString())
                                .isGreaterThan(0.95 * Math.min(gigabits, copies * Byte.SIZE));
                    }
                }
                System.out.printf(
                        "modelled %d Gb/s, copies at %s GB/s, writes of %d:%s%n", gigabits, copies, writeBytes, row);
            }
        }
    }

    @Test
    void theSmallestWindowWouldBeTheLimit() {
        assertThat(reached(Window.SMALLEST, 400, 50, FREE_COPIES, 1 << 20)).isLessThan(200);
    }

    private static double reached(Window window, int gigabits, long micros, double copies, int writeBytes) {
        WireModel model = new WireModel(window, gigabits, micros * 1000, copies);
        model.stream(writeBytes, 16 << 20);
        return model.stream(writeBytes, 96 << 20);
    }

    @Test
    void allThatTheLargestWindowHoldsFitsOneReplay() {
        LinkLayout largest = LinkLayout.ofRdma(Window.LARGEST);
        assertThat(largest.rendezvousBytes() + largest.slotAreaBytes()).isLessThan(Resume.MAX_REPLAY_BYTES);
    }

    @Test
    void aSmallWriteIsOnePostAndItsAnswerAnother() {
        Simulation world = new Simulation(1, SimulatedPeers.fullSize(LinkKind.RDMA)).moved();
        SimulatedQueuePair link = world.peers.queuePair();
        int before = link.framesSent + link.peer.framesSent;
        for (int i = 0; i < 1000; i++) {
            for (SimulatedPeer end : List.of(world.client, world.server)) {
                end.write(64);
                world.quiesce();
                end.peer.read(64);
            }
        }
        assertThat(world.client.read).isEqualTo(64_000);
        assertThat(link.framesSent + link.peer.framesSent - before).isEqualTo(2000);
    }
}
