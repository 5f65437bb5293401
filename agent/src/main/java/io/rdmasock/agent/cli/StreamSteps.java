package io.rdmasock.agent.cli;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.metrics.Traffic;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The steps of a selftest that check streams. Each runs on a thread of its own, one after the other, and repeats its
 * work until its time is up.
 */
final class StreamSteps {
    /** Larger than any link's buffer, so that one write has to wait for room. */
    static final int LARGEST_MESSAGE = (5 << 20) + 3;

    static final int MANY_CONNECTIONS = 32;

    /** One byte; a frame of shm; a frame of RDMA; then by rendezvous: a little over a page, part of a chunk, and several. */
    private static final List<Integer> SIZES = List.of(1, 100, 2000, 4099, 65_536, 300_001, LARGEST_MESSAGE);

    private static final int SMALL = 100;
    private static final int LARGE = 16_000;
    /** Each link that ends lengthens the agent's pause before its next offer. */
    private static final int MOST_MOVES = 8;

    private static final int FEWEST_MOVES = 2;
    private static final long ORIGIN_DISTANCE = 7919;

    private final Engine engine;
    private final InetSocketAddress server;
    private final long stepNanos;
    private final Consumer<Closeable> closeAfterStep;
    private final StreamContent content = new StreamContent(LARGEST_MESSAGE);
    private int opened;

    /** A checked stream that has moved onto a link. */
    private record Linked(CheckedStream stream, LinkProof proof, ConnectionSnapshot atMove, long checkedAtMove) {
        /** Returns the bytes that the link has carried each way since the move. Throws unless that is all of them. */
        long provenBytes() throws IOException {
            Traffic now = proof.requireNoTcp().onLinks();
            long checked = stream.checkedBytes() - checkedAtMove;
            long counted = Math.min(
                    now.sent() - atMove.onLinks().sent(),
                    now.received() - atMove.onLinks().received());
            if (counted < checked) {
                throw new IOException("the link counted only " + counted + " of " + checked + " bytes");
            }
            return checked;
        }

        String link() {
            return requireNonNull(atMove.link()).code();
        }
    }

    StreamSteps(Engine engine, InetSocketAddress server, long stepNanos, Consumer<Closeable> closeAfterStep) {
        this.engine = engine;
        this.server = server;
        this.stepNanos = stepNanos;
        this.closeAfterStep = closeAfterStep;
    }

    private Linked open(ApiSocket socket) throws IOException {
        closeAfterStep.accept(socket);
        socket.connect(server);
        return awaitMove(
                new CheckedStream(socket, content, ORIGIN_DISTANCE * opened++),
                new LinkProof(engine, socket.localAddress(), server));
    }

    private static Linked awaitMove(CheckedStream stream, LinkProof proof) throws IOException {
        ConnectionSnapshot atMove = proof.awaitMove(() -> stream.exchange(SMALL));
        return new Linked(stream, proof, atMove, stream.checkedBytes());
    }

    Verdict transferTo(String step) throws IOException {
        return everySize(step, new ApiSocket.FromFile(content));
    }

    Verdict everySize(String step, ApiSocket socket) throws IOException {
        Linked linked = open(socket);
        for (int size : SIZES) {
            long end = System.nanoTime() + stepNanos / SIZES.size();
            try {
                do {
                    linked.stream.exchange(size);
                } while (System.nanoTime() < end);
                linked.proof.requireNoTcp();
            } catch (IOException e) {
                throw new IOException("with messages of " + size + " bytes: " + e.getMessage(), e);
            }
        }
        long bytes = linked.provenBytes();
        Traffic traffic = linked.proof.snapshot().onLinks();
        boolean hadBuffers = traffic.rendezvousSent > 0 && traffic.rendezvousReceived > 0;
        return new Verdict(
                step,
                hadBuffers ? Verdict.Outcome.PASS : Verdict.Outcome.WARN,
                Sizes.text(bytes) + " each way over " + linked.link() + ", in messages of 1 B to "
                        + Sizes.text(LARGEST_MESSAGE)
                        + (hadBuffers ? "" : "; large writes got no buffer, so locked memory may be short"),
                Map.of("link", linked.link(), "checkedBytes", bytes, "sizes", SIZES));
    }

    Verdict manyConnections(String step) throws IOException {
        List<Linked> all = new ArrayList<>();
        try {
            while (all.size() < MANY_CONNECTIONS) {
                all.add(open(new ApiSocket.Blocking()));
            }
        } catch (IOException e) {
            throw new IOException(
                    "connection " + (all.size() + 1) + " of " + MANY_CONNECTIONS + ": " + e.getMessage(), e);
        }
        long end = System.nanoTime() + stepNanos;
        do {
            for (int size : List.of(SMALL, LARGE)) {
                for (Linked each : all) {
                    each.stream.sendBurst(size);
                }
                for (Linked each : all) {
                    each.stream.checkAnswer();
                }
            }
        } while (System.nanoTime() < end);
        long bytes = 0;
        for (Linked each : all) {
            bytes += each.provenBytes();
        }
        String link = all.get(0).link();
        return new Verdict(
                step,
                Verdict.Outcome.PASS,
                Sizes.text(bytes) + " each way over " + all.size() + " " + link + " links at once",
                Map.of("link", link, "checkedBytes", bytes, "connections", all.size()));
    }

    Verdict moves(String step) throws IOException {
        Linked linked = open(new ApiSocket.Blocking());
        long end = System.nanoTime() + stepNanos;
        int moves = 0;
        long bytes = 0;
        while (true) {
            linked.stream.exchange(SMALL);
            linked.stream.exchange(LARGE);
            bytes += linked.provenBytes();
            if (moves == MOST_MOVES || (moves >= FEWEST_MOVES && System.nanoTime() >= end)) {
                break;
            }
            moveToTcp(linked, moves++ % 2 == 0 ? LARGE : SMALL);
            linked = awaitMove(linked.stream, linked.proof);
        }
        return new Verdict(
                step,
                Verdict.Outcome.PASS,
                "one stream moved to TCP and back to " + linked.link() + " " + moves + " times, with bytes in flight",
                Map.of("link", linked.link(), "checkedBytes", bytes, "moves", moves));
    }

    /** Ends the link between a burst and its answer, so that bytes have to be replayed. */
    private void moveToTcp(Linked linked, int size) throws IOException {
        linked.stream.sendBurst(size);
        engine.switchOff(true);
        try {
            linked.stream.checkAnswer();
            linked.stream.exchange(LARGE);
            ConnectionSnapshot now = linked.proof.snapshot();
            if (now.link() != null || now.tcpReceived() == linked.atMove.tcpReceived()) {
                throw new IOException("the stream did not move back to TCP");
            }
        } finally {
            engine.switchOff(false);
        }
    }
}
