package io.rdmasock.agent.cli;

import io.rdmasock.core.engine.Engine;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Answers a client's requests on one connection. Owned by the thread that serves the connection. */
final class ProbeResponder {
    private static final int SLICES = 10;
    private static final int READ_BYTES = 256 << 10;

    private final Probe probe;
    private final @Nullable Engine engine;
    private final int maxSize;

    /** @param engine null for a connection that was opened before the agent started */
    ProbeResponder(Probe probe, @Nullable Engine engine, int maxSize) {
        this.probe = probe;
        this.engine = engine;
        this.maxSize = maxSize;
    }

    /** Answers the requests of a measurement, and returns the kind of the first other request. */
    byte answerMeasurements() throws IOException {
        while (true) {
            byte kind = probe.in.readByte();
            int size = probe.in.readInt();
            long count = probe.in.readLong();
            boolean hasMessages = kind == Probe.ECHO || kind == Probe.STREAM;
            if (size < (hasMessages ? 1 : 0) || size > maxSize || count < 0 || count > Probe.MAX_COUNT) {
                throw new IOException("the client asked for " + count + " messages of " + size + " bytes");
            }
            switch (kind) {
                case Probe.ECHO -> echo(size, count);
                case Probe.STREAM ->
                    probe.send(ByteBuffer.allocate(Double.BYTES)
                            .putDouble(drain(size * count))
                            .flip());
                case Probe.CONDITIONS -> Conditions.here(device()).sendTo(probe);
                default -> {
                    return kind;
                }
            }
        }
    }

    void answerUntil(byte last) throws IOException {
        if (answerMeasurements() != last) {
            throw unknownRequest();
        }
    }

    static IOException unknownRequest() {
        return new IOException("the client sent an unknown request");
    }

    /** The device of this connection's link; empty unless that is RDMA. */
    String device() throws IOException {
        return engine == null ? "" : probe.proof(engine).snapshot().device();
    }

    private void echo(int size, long count) throws IOException {
        probe.resize(size);
        for (long i = 0; i < count; i++) {
            probe.receiveMessage();
            probe.sendMessage();
        }
    }

    private double drain(long bytes) throws IOException {
        ByteBuffer readBuffer = probe.resize(READ_BYTES);
        double peak = 0;
        // A slice shorter than what can wait in buffers would only time the copying out of them.
        long slice = Math.max(bytes / SLICES, 16 << 20);
        for (long left = bytes; left >= 1; ) {
            long length = left < 2 * slice ? left : slice;
            long start = System.nanoTime();
            for (long rest = length; rest > 0; ) {
                rest -= probe.receive(readBuffer.clear().limit((int) Math.min(rest, READ_BYTES)));
            }
            peak = bytes < 2 * slice ? 0 : Math.max(peak, length * 1e9 / (System.nanoTime() - start));
            left -= length;
        }
        return peak;
    }
}
