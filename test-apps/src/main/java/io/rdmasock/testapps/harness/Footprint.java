package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The resources of a process on this host, as /proc shows them.
 *
 * @param mappings how many shared-memory mappings it has
 * @param sharedBytes the part of the resident bytes that is shared memory
 * @param runs how often its threads have been given a core
 */
public record Footprint(
        long descriptors,
        long mappings,
        long addressBytes,
        long threads,
        long residentBytes,
        long peakResidentBytes,
        long sharedBytes,
        long cpuNanos,
        long runs) {
    public static Footprint of(Child child) throws IOException {
        Path process = Path.of("/proc", "" + child.pid());
        String status = Files.readString(process.resolve("status"));
        long cpuNanos = 0;
        long runs = 0;
        for (Path thread : entries(process.resolve("task"))) {
            try {
                String[] counts =
                        Files.readString(thread.resolve("schedstat")).strip().split(" ", -1);
                cpuNanos += Long.parseLong(counts[0]);
                runs += Long.parseLong(counts[2]);
            } catch (NoSuchFileException ended) {
                // The JVM starts and ends compiler threads at any time.
            }
        }
        return new Footprint(
                entries(process.resolve("fd")).size(),
                Files.readAllLines(process.resolve("maps")).stream()
                        .filter(line -> line.contains("memfd:"))
                        .count(),
                field(status, "VmSize") << 10,
                field(status, "Threads"),
                field(status, "VmRSS") << 10,
                field(status, "VmHWM") << 10,
                field(status, "RssShmem") << 10,
                cpuNanos,
                runs);
    }

    /** Unlike {@link #cpuNanos}, this includes threads that have ended. It counts in ticks of 10 ms. */
    public static long totalCpuNanos(List<Child> children) throws IOException {
        long total = 0;
        for (Child child : children) {
            total += ProcessHandle.of(child.pid())
                    .flatMap(process -> process.info().totalCpuDuration())
                    .orElseThrow()
                    .toNanos();
        }
        return total;
    }

    private static List<Path> entries(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.toList();
        }
    }

    private static long field(String status, String name) {
        return Long.parseLong(Pattern.compile(name + ":\\s*(\\d+)")
                .matcher(status)
                .results()
                .findFirst()
                .orElseThrow()
                .group(1));
    }
}
