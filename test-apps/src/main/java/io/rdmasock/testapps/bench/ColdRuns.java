package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.FirstLink;
import io.rdmasock.testapps.apps.Job;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.PausedPeer;
import io.rdmasock.testapps.apps.ShortConnections;
import io.rdmasock.testapps.harness.AgentReport;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Footprint;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Candidates that start new JVMs for each sample, and have no warm-up beyond what their row says. */
final class ColdRuns {
    private ColdRuns() {}

    static Candidate startup(String name, Programs programs) {
        Programs brief = programs.with("warmMillis=0", "millis=0");
        return Candidate.perSample(
                name,
                () -> Sample.of((double) brief.finish(brief.start(ShortConnections.class))
                        .server()
                        .number("startupMillis")));
    }

    /** Measures seconds from the client's first connect to its last reply. The CPU time includes the JVMs' starts. */
    static Candidate job(String name, Programs programs, Class<?> main) {
        return Candidate.perSample(name, () -> {
            Pair pair = programs.finish(programs.start(main));
            return Sample.withCpu(pair.client().number("nanos") / 1e9, cpuSeconds(pair));
        });
    }

    /** As {@link #job}, with the starts of both JVMs in the time too. */
    static Candidate jobWithStarts(String name, Programs programs) {
        return Candidate.perSample(name, () -> {
            long start = System.nanoTime();
            Pair pair = programs.start(Job.class);
            pair.client().value("nanos");
            double seconds = (System.nanoTime() - start) / 1e9;
            return Sample.withCpu(seconds, cpuSeconds(programs.finish(pair)));
        });
    }

    private static double cpuSeconds(Pair pair) throws IOException {
        return (pair.client().number("cpuNanos") + pair.server().number("cpuNanos")) / 1e9;
    }

    /** Measures milliseconds from the client's connect until it has made round trips in the way that the programs name. */
    static Candidate firstTrips(String name, Programs programs) {
        Programs probed = programs.with(programs.link() == null ? "onTcp" : "linked");
        return Candidate.perSample(
                name,
                () -> Sample.of(
                        probed.finish(probed.start(FirstLink.class)).client().number("nanos") / 1e6));
    }

    /** Measures thousands of the client's operations a second, in the window that the pace gives. */
    static Candidate rate(String name, Programs programs, Class<?> main) {
        return Candidate.perSample(name, () -> {
            Turns.Turn window = window(programs, main, Pair::client);
            return Sample.withCpu(window.perSecond() / 1e3, window.cpuMicrosEach());
        });
    }

    /** Measures the receiver's gigabytes a second, in the window that the pace gives. */
    static Candidate bandwidth(String name, Programs programs) {
        return Candidate.perSample(name, () -> {
            Turns.Turn window = window(programs, Bandwidth.class, Pair::server);
            return Sample.withCpu(window.perSecond() / 1e9, window.cpuSecondsPerGib());
        });
    }

    private static Turns.Turn window(Programs programs, Class<?> main, Function<Pair, Child> counter)
            throws IOException {
        Programs.Pace pace = programs.pace();
        Pair pair = programs.with("warmMillis=" + pace.warmMillis(), "millis=" + pace.windowMillis())
                .start(main);
        Child counting = counter.apply(pair);
        counting.value("measuring");
        long cpuBefore = Footprint.totalCpuNanos(pair.both());
        long start = System.nanoTime();
        // The CPU time has to be read before the programs end.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(pace.windowMillis()) * 9 / 10);
        double busyCores = (Footprint.totalCpuNanos(pair.both()) - cpuBefore) / (double) (System.nanoTime() - start);
        programs.finish(pair);
        return new Turns.Turn(counting.number("count") * 1e9 / counting.number("nanos"), 0, 0, busyCores);
    }

    /** Measures how much of a ping-pong's payload went by eager SEND on RDMA, in percent. */
    static Candidate shareBySend(String name, Programs programs) {
        return Candidate.perSample(name, () -> {
            AgentReport report =
                    programs.start(Latency.class).succeed().client().report();
            long bySend = report.count("bytes.rdma.eager.sent");
            return Sample.of(100.0 * bySend / (report.count("bytes.rdma.sent") + report.count("bytes.tcp.sent")));
        });
    }

    /** Measures the milliseconds that a healthy client waits at worst, while the event loop's other peer is paused. */
    static Candidate worstWaitBesidePausedPeer(String name, Programs programs) {
        return Candidate.perSample(name, () -> {
            Gates gates = new Gates(programs.serverHost());
            Pair pair = programs.with(gates.argument()).start(PausedPeer.class);
            pair.client().value("renewed");
            for (int i = 0; i < 4; i++) {
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(30));
                pair.server().signal("STOP");
                LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
                pair.server().signal("CONT");
            }
            gates.open("resumed");
            return Sample.of(programs.finish(pair).client().number("worstNanos") / 1e6);
        });
    }
}
