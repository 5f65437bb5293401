package io.rdmasock.agent.cli;

import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LongSummaryStatistics;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(name = "ping", description = "Check that a link comes up, with a few round trips.")
final class Ping extends Measurement {
    Ping(OwnAgent agent) {
        super(agent, "64");
    }

    @Override
    int prepare(Probe probe, int bytes, long nanos) throws IOException {
        probe.echo(bytes, 1);
        return 100;
    }

    @Override
    String legend() {
        return "round trips in microseconds, with no warm-up";
    }

    @Override
    Map<String, Number> measure(Probe probe, int bytes, int messages) throws IOException {
        LongSummaryStatistics times = Arrays.stream(probe.echo(bytes, messages)).summaryStatistics();
        Map<String, Number> figures = new LinkedHashMap<>();
        figures.put("rtt_min", times.getMin() / 1e3);
        figures.put("rtt_avg", times.getAverage() / 1e3);
        figures.put("rtt_max", times.getMax() / 1e3);
        return figures;
    }
}
