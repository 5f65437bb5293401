package io.rdmasock.testapps.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Measures a job on an HDFS cluster, which the script test-apps/hdfs/run starts. */
final class Hdfs {
    private static final Pattern RESULT = Pattern.compile("(?m)seconds (\\S+) cpuSeconds (\\S+) loopbackBytes (\\d+)$");

    /** The job writes 512 MiB to two nodes and reads it three times. */
    private static final long PAYLOAD_BYTES = 5 * (512L << 20);

    private static final int MAX_TURNS = 3;

    private Hdfs() {}

    /** Compares the last of so many jobs with the same on TCP. Empty if the build left the job's program out. */
    static Optional<Comparison> comparison(String id, String work, int jobs, double target, Contenders contenders) {
        return Contenders.product("HdfsJob")
                .map(main -> new Comparison(
                                id,
                                work + ": write, read, small files",
                                Unit.SECONDS,
                                lastJob(Contenders.OURS, jobs, contenders.link, contenders.agent.agentJar()),
                                new Rival(lastJob(Contenders.TCP, jobs, contenders.link, null), target))
                        .inAtMost(MAX_TURNS));
    }

    /**
     * Each sample starts a cluster, runs the job on it so many times, and measures the last. The script has to fetch
     * Hadoop from outside the host's network namespace.
     */
    private static Candidate lastJob(String name, int jobs, String link, @Nullable Path agentJar) {
        return Candidate.perSample(name, () -> {
            List<String> command =
                    new ArrayList<>(List.of(Project.ROOT + "/test-apps/hdfs/run", link, Integer.toString(jobs)));
            if (agentJar != null) {
                command.add("-javaagent:" + agentJar + "=rules.conf");
            }
            Process script =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(script.getInputStream().readAllBytes(), UTF_8);
            Matcher result = RESULT.matcher(output);
            if (!result.find()) {
                throw new IOException("the HDFS job failed:\n" + output);
            }
            if (agentJar != null && Long.parseLong(result.group(3)) > PAYLOAD_BYTES / 5) {
                throw new IOException("TCP carried " + result.group(3) + " bytes of the HDFS job");
            }
            return Sample.withCpu(Double.parseDouble(result.group(1)), Double.parseDouble(result.group(2)));
        });
    }
}
