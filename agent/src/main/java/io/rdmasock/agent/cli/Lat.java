package io.rdmasock.agent.cli;

import java.io.IOException;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(name = "lat", description = "Measure latency, on a link and on TCP.")
final class Lat extends Measurement {
    static final String TYPICAL = "t_typical";

    private static final double NANOS_THERE_AND_BACK_PER_MICROSECOND = 2000;

    Lat(OwnAgent agent) {
        super(agent, "64");
    }

    @Override
    String legend() {
        return "microseconds one way (half a round trip, as in perftest)";
    }

    @Override
    Map<String, Number> measure(Probe probe, int bytes, int messages) throws IOException {
        double[] times = Arrays.stream(probe.echo(bytes, messages))
                .sorted()
                .mapToDouble(nanos -> nanos / NANOS_THERE_AND_BACK_PER_MICROSECOND)
                .toArray();
        Map<String, Number> figures = new LinkedHashMap<>();
        figures.put("t_min", times[0]);
        figures.put(TYPICAL, times[messages / 2]);
        figures.put("t_avg", Arrays.stream(times).sum() / messages);
        figures.put("p99", times[(int) Math.ceil(0.99 * messages) - 1]);
        figures.put("t_max", times[messages - 1]);
        return figures;
    }
}
