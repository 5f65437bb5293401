package io.rdmasock.core.protocol;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.LinkLayout;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The RDMA link's sizes and flow control on a modelled wire, where copies are free. */
class WireModelTest {
    /** RoCE v2's headers and Ethernet's framing, for each packet of 4096 bytes. */
    private static final int PACKET_OVERHEAD = 82;

    private final Simulation world = new Simulation(1, LinkLayout.RDMA).moved();
    private final SimulatedLink link = world.links.get(0);

    /** One direction: requests leave one after another, and arrive half a round trip later. */
    private final class Lane {
        final ArrayDeque<Double> arrivals = new ArrayDeque<>();
        double freeAt;

        Lane(SimulatedLink from, double bytesPerNano, double oneWayNanos) {
            from.arrivesMeanwhile = () -> false;
            from.posted = length -> {
                freeAt = Math.max(freeAt, (double) world.environment.now)
                        + (length + (length + 4095) / 4096 * PACKET_OVERHEAD) / bytesPerNano;
                arrivals.add(freeAt + oneWayNanos);
            };
        }

        double next() {
            return arrivals.isEmpty() ? Double.MAX_VALUE : arrivals.getFirst();
        }
    }

    /** Counts the bytes that are copied out of it or into it. */
    private static final class Copies implements Source, Sink {
        long left;
        long copied;

        @Override
        public long remaining() {
            return left;
        }

        @Override
        public void moveTo(ByteBuffer target, int index, int length) {
            left -= length;
            copied += length;
        }

        @Override
        public void takeFrom(ByteBuffer source, int index, int length) {
            moveTo(source, index, length);
        }

        Copies of(long bytes) {
            left = left > 0 ? left : bytes;
            return this;
        }
    }

    private final Copies written = new Copies();
    private final Copies read = new Copies();

    @ParameterizedTest
    @CsvSource({"12,2000,1048576", "400,2000,1048576", "400,2000,131072", "400,2000,16384"})
    void oneStreamKeepsTheWireBusyWithOneCopyEachSideAndNoNewMemory(
            double gigabits, double roundTripNanos, int writeBytes) {
        Lane out = new Lane(link, gigabits / Byte.SIZE, roundTripNanos / 2);
        Lane back = new Lane(link.peer, gigabits / Byte.SIZE, roundTripNanos / 2);
        stream(out, back, writeBytes, 16 << 20);
        long start = world.environment.now;
        long before = read.copied;
        int chunks = world.environment.chunksTaken;
        stream(out, back, writeBytes, 256 << 20);

        double payloadShare = (read.copied - before) * Byte.SIZE / gigabits / (world.environment.now - start);
        System.out.printf(
                Locale.ROOT,
                "modelled %.0f Gb/s, writes of %d: payload fills %.1f%%%n",
                gigabits,
                writeBytes,
                100 * payloadShare);
        assertThat(payloadShare).isBetween(0.95, 1.0);
        // Bytes that go through no queue are copied once, between the application and the link's buffer.
        assertThat(world.environment.chunksTaken).isEqualTo(chunks);
        assertThat(link.registrations + link.peer.registrations).isEqualTo(2);
    }

    private void stream(Lane out, Lane back, int writeBytes, long until) {
        while (read.copied < until) {
            // As a blocked writer does, it writes only when it is told that there is room.
            for (world.client.stream.poll(); (world.client.stream.flags() & StreamFlags.WRITABLE) != 0; ) {
                world.client.stream.write(written.of(writeBytes), false);
            }
            while (world.server.stream.read(read.of(writeBytes)) > 0) {}
            boolean outFirst = out.next() <= back.next();
            world.environment.now = (long) Math.ceil((outFirst ? out : back).arrivals.removeFirst());
            (outFirst ? link : link.peer).deliver();
        }
    }

    @Test
    void aSmallWriteIsOnePostAndItsAnswerAnother() {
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
