package io.rdmasock.agent.cli;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The steps of a selftest that measure: lat and bw, beside TCP and perftest. No figure fails a step, since nothing says
 * what a fabric should reach. Each runs on a thread of its own, one after the other.
 */
final class SpeedSteps {
    static final int LATENCY_BYTES = 64;
    static final int BANDWIDTH_BYTES = 64 << 10;

    private static final double MEGABYTES_PER_GIGABIT = 1000.0 / Byte.SIZE;

    private final SelftestEnd end;
    private final OwnAgent agent;
    private final InetSocketAddress server;
    private final long stepNanos;
    private final Consumer<Closeable> closeAfterStep;

    private record Linked(Probe probe, LinkProof proof, String link, String device) {}

    SpeedSteps(
            SelftestEnd end,
            OwnAgent agent,
            InetSocketAddress server,
            long stepNanos,
            Consumer<Closeable> closeAfterStep) {
        this.end = end;
        this.agent = agent;
        this.server = server;
        this.stepNanos = stepNanos;
        this.closeAfterStep = closeAfterStep;
    }

    private Linked open() throws IOException {
        Probe probe = new Probe(SocketChannel.open(server));
        closeAfterStep.accept(probe);
        LinkProof proof = probe.proof(end.engine());
        ConnectionSnapshot moved = proof.awaitMove(() -> probe.echo(1, 10));
        return new Linked(probe, proof, requireNonNull(moved.link()).code(), moved.device());
    }

    /** Shows that a link comes up at all, and carries a message of several packets each way. */
    Verdict link(String step) throws IOException {
        Linked linked = open();
        linked.probe.echo(BANDWIDTH_BYTES, 1);
        linked.probe.request(Probe.CONDITIONS, 0, 0);
        String there = end.redactor().label(Conditions.readFrom(linked.probe.in).device());
        linked.proof.requireNoTcp();
        return new Verdict(
                step,
                Verdict.Outcome.PASS,
                linked.link
                        + (linked.device.isEmpty()
                                ? ""
                                : ", from " + linked.device + " at the client to " + there + " at the server"),
                Map.of("link", linked.link));
    }

    Verdict latency(String step) throws IOException {
        return compare(step, new Lat(agent), LATENCY_BYTES, Lat.TYPICAL, "us one way");
    }

    Verdict bandwidth(String step) throws IOException {
        return compare(step, new Bw(agent), BANDWIDTH_BYTES, Bw.AVERAGE, "MB/s");
    }

    Verdict zeroCopy(String step) throws IOException {
        Linked linked = open();
        if (linked.device.isEmpty()) {
            return new Verdict(step, Verdict.Outcome.SKIP, "the link is not RDMA");
        }
        ZeroCopyComparison comparison = ZeroCopyComparison.measure(linked.probe, linked.proof, stepNanos);
        return new Verdict(step, Verdict.Outcome.PASS, comparison.text(), comparison.fields());
    }

    private Verdict compare(String step, Measurement measurement, int bytes, String figure, String unit)
            throws IOException {
        Map<String, Object> onTcp = measurement.row("tcp", end.control(), bytes, stepNanos / 3);
        Linked linked = open();
        Map<String, Object> onLink = measurement.row(linked.link, linked.probe, bytes, stepNanos / 3);
        linked.proof.requireNoTcp();
        List<String> warnings = onLink.get(Bw.AVERAGE) instanceof Double megabytes
                ? Conditions.here(linked.device).lineRateWarnings(megabytes * 1e6)
                : List.of();
        String text = String.format(
                Locale.ROOT,
                "%.2f %s over %s, and %.2f over TCP, in messages of %s",
                (Double) onLink.get(figure),
                unit,
                linked.link,
                (Double) onTcp.get(figure),
                Sizes.text(bytes));
        return new Verdict(
                step,
                warnings.isEmpty() ? Verdict.Outcome.PASS : Verdict.Outcome.WARN,
                warnings.isEmpty() ? text : text + "; " + warnings.get(0),
                Map.of("link", linked.link, "results", List.of(onLink, onTcp)));
    }

    /** A failure of perftest's own is only a warning. */
    Verdict perftest(String step) throws IOException, InterruptedException {
        Linked linked = open();
        RdmaPort port = HostInfo.THIS.port(linked.device);
        if (port == null) {
            return new Verdict(step, Verdict.Outcome.SKIP, "the link is not RDMA");
        }
        for (Perftest test : Perftest.values()) {
            if (!test.isInstalled()) {
                return new Verdict(step, Verdict.Outcome.SKIP, test.program + " is not installed at the client");
            }
        }
        try {
            double micros = Perftest.LATENCY.measure(linked.probe, port, end.policy(), stepNanos / 2);
            double megabytes =
                    MEGABYTES_PER_GIGABIT * Perftest.BANDWIDTH.measure(linked.probe, port, end.policy(), stepNanos / 2);
            return new Verdict(
                    step,
                    Verdict.Outcome.PASS,
                    String.format(
                            Locale.ROOT,
                            "%.2f us one way with %s, and %.2f MB/s with %s",
                            micros,
                            Perftest.LATENCY.program,
                            megabytes,
                            Perftest.BANDWIDTH.program),
                    Map.of("t_avg", micros, Bw.AVERAGE, megabytes));
        } catch (Perftest.Unavailable e) {
            return new Verdict(step, Verdict.Outcome.SKIP, String.valueOf(e.getMessage()));
        } catch (IOException e) {
            return new Verdict(step, Verdict.Outcome.WARN, String.valueOf(e.getMessage()));
        }
    }
}
