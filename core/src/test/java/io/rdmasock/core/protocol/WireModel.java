package io.rdmasock.core.protocol;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.link.simulation.SimulatedQueuePair;
import io.rdmasock.core.wire.Window;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** One stream of the real protocol on virtual time: a writing thread, a wire, and a reading thread. */
final class WireModel {
    /** RoCE v2's headers and Ethernet's framing, for each packet of 4096 bytes. */
    private static final int PACKET_OVERHEAD = 82;

    final Simulation world;
    final SimulatedQueuePair link;

    private final double copiedPerNano;
    private final Copier writer = new Copier();
    private final Copier reader = new Copier();
    private final Lane out;
    private final Lane back;

    WireModel(Window window, double gigabits, long roundTripNanos, double copiedPerNano) {
        this.copiedPerNano = copiedPerNano;
        SimulatedPeers peers = new SimulatedPeers(1, LinkKind.RDMA);
        peers.frameLayout = LinkLayout.ofRdma(window);
        peers.deliversMeanwhile = false;
        world = new Simulation(1, peers).moved();
        link = peers.queuePair();
        out = new Lane(link, writer, gigabits / Byte.SIZE, roundTripNanos / 2.0);
        back = new Lane(link.peer, reader, gigabits / Byte.SIZE, roundTripNanos / 2.0);
    }

    private double now() {
        return (double) world.environment.now;
    }

    /** One direction: requests leave one after another, and arrive half a round trip later. */
    private final class Lane {
        final ArrayDeque<Double> arrivals = new ArrayDeque<>();
        final SimulatedQueuePair from;
        double freeAt;

        Lane(SimulatedQueuePair from, Copier poster, double bytesPerNano, double oneWayNanos) {
            this.from = from;

            from.posted = length -> {
                freeAt = Math.max(freeAt, Math.max(now(), poster.busyUntil))
                        + (length + (length + 4095) / 4096 * PACKET_OVERHEAD) / bytesPerNano;
                arrivals.add(freeAt + oneWayNanos);
            };
        }

        double next() {
            return arrivals.isEmpty() ? Double.MAX_VALUE : arrivals.getFirst();
        }

        void deliverDue() {
            while (next() <= now()) {
                arrivals.removeFirst();
                from.deliverRequest();
                from.deliverCompletion();
            }
        }
    }

    /** A thread, which does nothing else while it copies. */
    private final class Copier implements Source, Sink {
        long left;
        long copied;
        double busyUntil;

        @Override
        public long remaining() {
            return left;
        }

        @Override
        public void moveTo(ByteBuffer target, int index, int length) {
            left -= length;
            copied += length;
            busyUntil = Math.max(busyUntil, now()) + length / copiedPerNano;
        }

        @Override
        public void takeFrom(ByteBuffer source, int index, int length) {
            moveTo(source, index, length);
        }

        Copier of(long bytes) {
            left = left > 0 ? left : bytes;
            return this;
        }

        boolean isFree() {
            return busyUntil <= now();
        }

        double next() {
            return isFree() ? Double.MAX_VALUE : busyUntil;
        }
    }

    /** Carries this many more bytes, and returns the rate in Gb/s. */
    double stream(int writeBytes, long bytes) {
        double start = Math.max(now(), reader.busyUntil);
        long before = reader.copied;
        while (reader.copied < before + bytes) {
            // As a blocked writer does, it writes only when it is told that there is room.
            while (writer.isFree() && isWritable()) {
                world.client.stream.write(writer.of(writeBytes), false);
            }
            while (reader.isFree() && world.server.stream.read(reader.of(writeBytes)) > 0) {}
            double next = Math.min(Math.min(out.next(), back.next()), Math.min(writer.next(), reader.next()));
            world.environment.now = (long) Math.ceil(next);
            out.deliverDue();
            back.deliverDue();
        }
        return (reader.copied - before) * Byte.SIZE / (Math.max(now(), reader.busyUntil) - start);
    }

    private boolean isWritable() {
        world.client.stream.poll();
        return (world.client.stream.flags() & StreamFlags.WRITABLE) != 0;
    }
}
