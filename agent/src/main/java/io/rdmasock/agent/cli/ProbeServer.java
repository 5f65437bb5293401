package io.rdmasock.agent.cli;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Serves one client of ping, lat or bw: first on plain TCP, then on a connection that the agent diverts. */
final class ProbeServer {
    private static final int SLICES = 10;
    private static final int READ_BYTES = 256 << 10;

    private final OwnAgent agent;
    private final InetSocketAddress address;
    private final String rules;
    private final ByteBuffer readBuffer = ByteBuffer.allocateDirect(READ_BYTES);
    private @Nullable Engine engine;

    ProbeServer(OwnAgent agent, InetSocketAddress address, String rules) {
        this.agent = agent;
        this.address = address;
        this.rules = rules;
    }

    /** Returns the last snapshot of the linked connection. */
    ConnectionSnapshot serve() throws IOException, ConfigException {
        Probe first;
        try (ServerSocketChannel listener = listen()) {
            Log.line("waiting for a client on port " + address.getPort());
            first = new Probe(listener.accept());
        }
        try (first) {
            first.greet();
            answerUntil(Probe.START_AGENT, first);
            try (Probe linked = acceptLinked(first)) {
                answerUntil(Probe.DONE, linked);
                ConnectionSnapshot snapshot = linked.snapshot(requireNonNull(engine));
                linked.sendText("");
                return snapshot;
            }
        } catch (EOFException e) {
            throw new IOException("the client has gone", e);
        }
    }

    private ServerSocketChannel listen() throws IOException {
        try {
            return ServerSocketChannel.open().bind(address);
        } catch (IOException e) {
            throw new IOException("can't listen on port " + address.getPort() + ": " + e.getMessage(), e);
        }
    }

    private Probe acceptLinked(Probe first) throws IOException, ConfigException {
        try {
            engine = agent.start(rules).status().engine();
        } catch (IOException e) {
            first.sendText(String.valueOf(e.getMessage()));
            throw e;
        }
        try (ServerSocketChannel listener = listen()) {
            // The reactor runs its tasks in order, so it is listening for offers once this task has run.
            CompletableFuture<Boolean> ready = new CompletableFuture<>();
            engine.reactor().execute(() -> ready.complete(true));
            ready.join();
            first.sendText("");
            // The client reports the result of its connect, so that the server does not wait for a failed one.
            String failure = first.in.readUTF();
            if (!failure.isEmpty()) {
                throw new IOException("the client says: " + failure);
            }
            return new Probe(listener.accept());
        }
    }

    private void answerUntil(byte last, Probe probe) throws IOException {
        while (true) {
            byte kind = probe.in.readByte();
            int size = probe.in.readInt();
            long count = probe.in.readLong();
            probe.resize(size);
            if (kind == last) {
                return;
            }
            switch (kind) {
                case Probe.ECHO -> echo(probe, count);
                case Probe.STREAM ->
                    probe.send(ByteBuffer.allocate(Double.BYTES)
                            .putDouble(drain(probe, size * count))
                            .flip());
                case Probe.CONDITIONS ->
                    Conditions.here(engine == null ? "" : probe.snapshot(engine).device())
                            .sendTo(probe);
                default -> throw new IOException("the client sent an unknown request");
            }
        }
    }

    private static void echo(Probe probe, long count) throws IOException {
        for (long i = 0; i < count; i++) {
            probe.receiveMessage();
            probe.sendMessage();
        }
    }

    private double drain(Probe probe, long bytes) throws IOException {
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
