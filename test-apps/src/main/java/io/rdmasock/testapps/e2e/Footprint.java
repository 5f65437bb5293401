package io.rdmasock.testapps.e2e;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * What a process of this host holds and has used, by the kernel's count.
 *
 * @param mappings those of shared memory
 */
public record Footprint(
        long descriptors, long mappings, long addressBytes, long threads, long residentBytes, long cpuNanos) {
    public static Footprint of(Child child) throws IOException {
        Path process = Path.of("/proc", "" + child.pid());
        String status = Files.readString(process.resolve("status"));
        long cpuNanos = 0;
        for (Path thread : entries(process.resolve("task"))) {
            try {
                cpuNanos += Long.parseLong(
                        Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
            } catch (NoSuchFileException ended) {
                // The JVM's compiler threads come and go.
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
                cpuNanos);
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
