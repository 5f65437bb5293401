package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.e2e.Host;
import io.rdmasock.testapps.e2e.Lab;
import io.rdmasock.testapps.e2e.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Arguments: {@code lab} for the verbs contests, {@code only=REGEX} on their ids, {@code rounds=N}, {@code turns=N} in
 * each round, {@code out=FOLDER}.
 */
public final class Benchmark {
    private Benchmark() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        List<Result> results;
        if (options.has("lab")) {
            try (Lab lab = new Lab()) {
                results = run(Contests.inLab(lab), options);
            }
        } else {
            try (Host host = new Host()) {
                results = run(Contests.onOneHost(host), options);
            }
        }
        Path out = Files.createDirectories(Path.of(options.text("out", Project.ROOT + "/test-apps/target/bench")));
        String name = options.has("lab") ? "lab" : "host";
        Files.writeString(out.resolve(name + ".json"), Tables.json(results));
        Files.writeString(out.resolve(name + ".svg"), Chart.svg(results));
        System.out.println("\nJSON and chart: " + out.resolve(name) + ".{json,svg}");
    }

    private static List<Result> run(List<Contest> contests, Options options) throws IOException {
        Pattern only = Pattern.compile(options.text("only", ""));
        List<Result> results = new ArrayList<>();
        System.out.println(Tables.HEADER);
        for (Contest contest : contests) {
            if (only.matcher(contest.id()).find()) {
                for (Result result : contest.run(options.count("rounds", 3), options.count("turns", 7))) {
                    System.out.println(Tables.row(result));
                    results.add(result);
                }
            }
        }
        return results;
    }
}
