package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.harness.Containers;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Lab;
import io.rdmasock.testapps.harness.LocalHost;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the benchmark. Its arguments:
 *
 * <ul>
 *   <li>{@code lab} runs comparisons between two guests in place of those on this host. With {@code LAB_SMC=1} in the
 *       environment, the rival is the kernel's SMC-R.
 *   <li>{@code verbs} runs the verbs comparisons on the software RDMA device.
 *   <li>{@code against=JAR} compares with another build of the agent in place of the usual rivals.
 *   <li>{@code containers} runs the comparisons between two containers, and needs root.
 *   <li>{@code only=REGEX} selects comparisons by their ids.
 *   <li>{@code rounds=N} is how often new JVMs are started, and {@code turns=N} how many samples each round takes.
 *   <li>{@code out=FOLDER} is where the JSON file and the chart go.
 * </ul>
 */
public final class Benchmark {
    private Benchmark() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        Path otherJar = options.has("against") ? otherJar(options.text("against", "")) : null;
        boolean smc = options.has("lab")
                && !System.getenv().getOrDefault("LAB_SMC", "").isEmpty();
        List<Result> results;
        if (options.has("lab")) {
            try (Lab lab = new Lab()) {
                results = run(
                        comparisons(jar -> smc ? SmcComparisons.of(lab, jar) : LabComparisons.of(lab, jar), otherJar),
                        options);
                for (Guest guest : lab.both()) {
                    guest.endChildren();
                }
            }
        } else if (options.has("verbs")) {
            try (DeviceHost host = new DeviceHost()) {
                results = run(comparisons(jar -> VerbsComparisons.of(host, jar), otherJar), options);
            }
        } else if (options.has("containers")) {
            try (Containers containers = new Containers(Project.AGENT)) {
                results = run(ContainerComparisons.of(containers), options);
            }
        } else {
            try (LocalHost host = new LocalHost()) {
                results = run(comparisons(jar -> onOneHost(new Contenders(host, jar)), otherJar), options);
            }
        }
        Path out = Files.createDirectories(Path.of(options.text("out", Project.ROOT + "/test-apps/target/bench")));
        String place = Stream.of("lab", "verbs", "containers")
                .filter(options::has)
                .findFirst()
                .orElse("host");
        String name = place + (smc ? "-smc" : "") + (otherJar == null ? "" : "-against");
        Files.writeString(out.resolve(name + ".json"), Tables.json(results));
        Files.writeString(out.resolve(name + ".svg"), Chart.svg(results));
        System.out.println("\nJSON and chart: " + out.resolve(name) + ".{json,svg}");
    }

    private static List<Comparison> onOneHost(Contenders contenders) {
        return Stream.of(
                        WarmComparisons.of(contenders),
                        AeronComparisons.of(contenders),
                        SleepingComparisons.of(contenders),
                        ColdComparisons.of(contenders),
                        LoadComparisons.of(contenders),
                        ScaleComparisons.of(contenders))
                .flatMap(List::stream)
                .toList();
    }

    private static Path otherJar(String name) throws IOException {
        Path jar = Path.of(name).toAbsolutePath();
        if (!Files.isRegularFile(jar)) {
            System.err.println("against= takes an agent's jar, and there is no file " + jar);
            System.exit(2);
        }
        return jar;
    }

    private static List<Comparison> comparisons(Function<Path, List<Comparison>> forJar, @Nullable Path otherJar) {
        List<Comparison> ours = forJar.apply(Project.AGENT);
        if (otherJar == null) {
            return ours;
        }
        List<Comparison> theirs = forJar.apply(otherJar);
        return IntStream.range(0, ours.size())
                .mapToObj(i -> ours.get(i).againstBuild(otherJar.getFileName().toString(), theirs.get(i)))
                .toList();
    }

    private static List<Result> run(List<Comparison> comparisons, Options options) throws IOException {
        Pattern only = Pattern.compile(options.text("only", ""));
        List<Result> results = new ArrayList<>();
        System.out.println(Tables.HEADER);
        for (Comparison comparison : comparisons) {
            if (only.matcher(comparison.id()).find()) {
                for (Result result : comparison.run(options.count("rounds", 3), options.count("turns", 7))) {
                    System.out.println(Tables.row(result));
                    results.add(result);
                }
            }
        }
        return results;
    }
}
