package io.rdmasock.agent.cli;

import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;

@Command(name = "bw", description = "Measure bandwidth from the client to the server, on a link and on TCP.")
final class Bw extends Measurement {
    static final String AVERAGE = "average";

    Bw(OwnAgent agent) {
        super(agent, "64k");
    }

    @Override
    String legend() {
        return "peak and average in MB/s (10^6 bytes); cpu in percent of one core of the client";
    }

    @Override
    Map<String, Number> measure(Probe probe, int bytes, int messages) throws IOException {
        long cpuBefore = cpuNanos();
        long start = System.nanoTime();
        double peak = probe.stream(bytes, messages, false);
        long nanos = System.nanoTime() - start;
        double average = (double) bytes * messages * 1e9 / nanos;
        Map<String, Number> figures = new LinkedHashMap<>();
        // A run too short to be cut into slices has no peak but its average.
        figures.put("peak", (peak > average ? peak : average) / 1e6);
        figures.put(AVERAGE, average / 1e6);
        figures.put("cpu", 100.0 * (cpuNanos() - cpuBefore) / nanos);
        return figures;
    }

    @Override
    boolean comparesZeroCopy() {
        return true;
    }

    static long cpuNanos() {
        return ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .orElse(Duration.ZERO)
                .toNanos();
    }
}
