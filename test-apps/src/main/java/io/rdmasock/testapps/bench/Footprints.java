package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Feeds;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Footprint;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** Candidates that measure the memory and the CPU time of programs that have nothing to do. */
final class Footprints {
    private static final long IDLE_NANOS = TimeUnit.SECONDS.toNanos(3);
    private static final double MIB = 1 << 20;

    /** Past the age at which the agent has loaded all that it loads unasked. */
    private static final long SETTLING_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** What one end has used. */
    record Use(double mebibytes, double peakMebibytes, double descriptors, double cpuMillis, double idlePercent) {}

    /** A program whose client waits at a gate. */
    enum Rest {
        /** One connection that has carried a few requests. */
        NEW_JVM(Many.class, "resting", SETTLING_NANOS),
        MANY_CONNECTIONS(Many.class, "resting", IDLE_NANOS),
        READERS_STOPPED(Feeds.class, "stopped", IDLE_NANOS),
        READERS_DRAINED(Feeds.class, "drained", IDLE_NANOS);

        private final Class<?> main;
        private final String gate;
        private final long settlingNanos;

        Rest(Class<?> main, String gate, long settlingNanos) {
            this.main = main;
            this.gate = gate;
            this.settlingNanos = settlingNanos;
        }
    }

    private Footprints() {}

    /** Measures the end that uses more. */
    static Candidate largerEnd(String name, Programs programs, Rest rest, ToDoubleFunction<Use> figure) {
        return Candidate.perSample(
                name,
                () -> Sample.of(measure(programs, rest).stream()
                        .mapToDouble(figure)
                        .max()
                        .orElseThrow()));
    }

    static Candidate bothEnds(String name, Programs programs, Rest rest, ToDoubleFunction<Use> figure) {
        return Candidate.perSample(
                name,
                () -> Sample.of(
                        measure(programs, rest).stream().mapToDouble(figure).sum()));
    }

    private static List<Use> measure(Programs programs, Rest rest) throws IOException {
        Gates gates = new Gates(programs.serverHost());

        Pair pair = programs.with(gates.argument(), "stop").start(rest.main);
        if (rest == Rest.READERS_DRAINED) {
            reach(Rest.READERS_STOPPED, pair);
            gates.open(Rest.READERS_STOPPED.gate);
        }
        reach(rest, pair);

        List<Footprint> before = List.of(Footprint.of(pair.server()), Footprint.of(pair.client()));
        LockSupport.parkNanos(IDLE_NANOS);
        List<Use> uses = new ArrayList<>();
        for (Child end : pair.both()) {
            Footprint after = Footprint.of(end);
            long idleCpuNanos = after.cpuNanos() - before.get(uses.size()).cpuNanos();
            uses.add(new Use(
                    after.residentBytes() / MIB,
                    after.peakResidentBytes() / MIB,
                    (double) after.descriptors(),
                    Footprint.totalCpuNanos(List.of(end)) / 1e6,
                    100.0 * idleCpuNanos / IDLE_NANOS));
        }
        gates.open(Stream.of(Rest.values()).map(each -> each.gate).toArray(String[]::new));
        pair.succeed();
        if (programs.link() != null) {
            checkLinks(pair, programs.link());
        }
        return uses;
    }

    private static void reach(Rest rest, Pair pair) throws IOException {
        pair.client().value(rest.gate);
        LockSupport.parkNanos(rest.settlingNanos);
    }

    /** These links may go back to TCP, so their number is the proof. */
    private static void checkLinks(Pair pair, String link) throws IOException {
        AgentReport report = pair.client().report();
        long connections = report.count("connections." + link) + report.count("connections.tcp");
        if (report.count("connections." + link) < connections * 9 / 10 || report.bytes(link) == 0) {
            throw new IOException(
                    "few connections had links in " + pair.client().folder());
        }
    }
}
