package io.rdmasock.agent.cli;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadFactory;
import java.util.function.Consumer;

/**
 * Runs the steps of a selftest in order, and tells the server each verdict. Owned by the command's thread, which waits
 * while a step runs on another.
 */
final class SelftestClient {
    /** What a step may take beyond its own time: connects that time out, and the slowness of an emulated host. */
    private static final Duration SLACK = Duration.ofMinutes(3);

    private final SelftestEnd end;
    private final EndComparison ends;
    private final Duration limit;
    private final Consumer<String> out;
    private final StreamSteps streams;
    private final SpeedSteps speeds;
    private final List<Verdict> verdicts = new ArrayList<>();
    /** Filled by a step's thread. Closing them also frees a thread that hangs. */
    private final Queue<Closeable> openSockets = new ConcurrentLinkedQueue<>();

    private interface Step {
        Verdict run(String name) throws IOException, InterruptedException;
    }

    /** Waits for the server's report, after which the server takes links. */
    SelftestClient(SelftestEnd end, OwnAgent agent, Duration stepTime, Consumer<String> out) throws IOException {
        this.end = end;
        this.out = out;
        limit = stepTime.multipliedBy(4).plus(SLACK);
        ends = new EndComparison(end.report(), TimeLimit.call(SLACK, () -> readReport(end.control())));
        InetSocketAddress server = (InetSocketAddress) end.control().channel.getRemoteAddress();
        streams = new StreamSteps(end.engine(), server, stepTime.toNanos(), openSockets::add);
        speeds = new SpeedSteps(end, agent, server, stepTime.toNanos(), openSockets::add);
    }

    private static EndReport readReport(Probe control) throws IOException {
        try {
            return EndReport.readFrom(control);
        } catch (EOFException e) {
            throw new IOException("the server has gone; see what it printed", e);
        }
    }

    EndReport serverReport() {
        return ends.server();
    }

    /** A failure is a verdict too, so that there is always a report. */
    List<Verdict> run() {
        try {
            announce(ends.doctor());
            announce(ends.mtu());
            if (step("link", speeds::link)) {
                checkStreams();
                step("lat", speeds::latency);
                step("bw", speeds::bandwidth);
                step("zero-copy", speeds::zeroCopy);
                step("perftest", speeds::perftest);
            }
            end.control().request(Probe.DONE, 0, 0);
            TimeLimit.call(SLACK, end.control().in::readUTF);
        } catch (IOException e) {
            show(new Verdict("server", Verdict.Outcome.FAIL, "the server has gone: " + describe(e)));
        }
        return verdicts;
    }

    private void checkStreams() throws IOException {
        step("socket", name -> streams.everySize(name, new ApiSocket.Streams()));
        step("channel", name -> streams.everySize(name, new ApiSocket.Blocking()));
        step("selector", name -> streams.everySize(name, new ApiSocket.Selected()));
        step("asynchronous", name -> streams.everySize(name, new ApiSocket.Asynchronous()));
        step("transfer-to", streams::transferTo);
        step("virtual-threads", this::onVirtualThread);
        step("connections", streams::manyConnections);
        step("moves", streams::moves);
    }

    private Verdict onVirtualThread(String name) throws IOException {
        if (Runtime.version().feature() < 21) {
            return new Verdict(name, Verdict.Outcome.SKIP, "the client's JDK has none");
        }
        try {
            // By reflection, since the jar is built for Java 17.
            Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
            ThreadFactory threads = (ThreadFactory) Class.forName("java.lang.Thread$Builder")
                    .getMethod("factory")
                    .invoke(builder);
            return TimeLimit.call(limit, threads, () -> streams.everySize(name, new ApiSocket.Streams()));
        } catch (ReflectiveOperationException e) {
            throw new IOException("no virtual thread can be made: " + e, e);
        }
    }

    /** Returns whether the step did not fail. Throws only if the server can't be told. */
    private boolean step(String name, Step step) throws IOException {
        Verdict verdict;
        try {
            verdict = TimeLimit.call(limit, () -> step.run(name));
        } catch (IOException e) {
            verdict = new Verdict(name, Verdict.Outcome.FAIL, ends.explain(describe(e)));
        }
        for (Closeable socket = openSockets.poll(); socket != null; socket = openSockets.poll()) {
            try {
                socket.close();
            } catch (IOException e) {
                if (verdict.outcome() != Verdict.Outcome.FAIL) {
                    verdict = new Verdict(name, Verdict.Outcome.FAIL, "closing a socket: " + describe(e));
                }
            }
        }
        announce(verdict);
        return verdict.outcome() != Verdict.Outcome.FAIL;
    }

    private static String describe(IOException failure) {
        return failure.getMessage() == null ? failure.getClass().getSimpleName() : LinkProof.whyNoLink(failure);
    }

    private void show(Verdict verdict) {
        verdicts.add(verdict.redacted(end.redactor()));
        out.accept(verdict.line());
    }

    private void announce(Verdict verdict) throws IOException {
        show(verdict);
        end.control().request(Probe.VERDICT, 0, 0);
        verdict.redacted(end.redactor()).sendTo(end.control());
    }
}
