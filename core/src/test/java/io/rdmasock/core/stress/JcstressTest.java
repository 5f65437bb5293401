package io.rdmasock.core.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.ChildJvm;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.infra.Status;
import org.openjdk.jcstress.infra.collectors.DiskReadCollector;
import org.openjdk.jcstress.infra.collectors.InProcessCollector;
import org.openjdk.jcstress.infra.collectors.TestResult;

/**
 * Runs the jcstress tests, which are in the classes whose names end in "Stress". They need two cores.
 *
 * <ul>
 * <li>{@code -Dstress.only=REGEX} selects tests by name.
 * <li>{@code -Dstress.millis=N} sets the length of each of a test's iterations.
 * <li>{@code -Dstress.mode=quick}, or another of jcstress's presets, runs every JVM configuration that jcstress finds.
 * </ul>
 */
class JcstressTest {
    private static final String ONLY = System.getProperty("stress.only", ".*");
    private static final String MODE = System.getProperty("stress.mode");
    private static final int MILLIS = Integer.getInteger("stress.millis", 250);

    /** Only for a harness that hangs. jcstress itself reports a test that does. */
    private static final long TIMEOUT_HOURS = MODE == null ? 2 : 72;

    @TempDir
    Path folder;

    @Test
    void everyTestRunsAndSeesNoForbiddenOutcome() throws Exception {
        List<String> expected = findTests();
        assertThat(expected).as("the tests that match " + ONLY).isNotEmpty();

        int exitStatus = runJcstress();

        String output = Files.readString(folder.resolve("output"));
        List<TestResult> results = readResults(output);
        SoftAssertions softly = new SoftAssertions();
        for (TestResult result : results) {
            String name = result.getName();
            System.out.println(name + " " + outcomes(result));
            softly.assertThat(result.status())
                    .as("%s: %s %s", name, result.getMessages(), result.getVmErr())
                    .isEqualTo(Status.NORMAL);
            softly.assertThat(result.grading().failureMessages).as(name).isEmpty();
            softly.assertThat(result.getTotalCount()).as("samples of " + name).isPositive();
            softly.assertThat(result.getVmErr())
                    .as("log of " + name)
                    .noneMatch(line -> line.contains("internal error"));
        }
        softly.assertThat(results.stream().map(TestResult::getName).distinct())
                .as("the tests that ran")
                .containsExactlyInAnyOrderElementsOf(expected);
        softly.assertAll();
        assertThat(exitStatus).as(output).isZero();
    }

    /** Looks at the classes, since jcstress's own list would lack a test that its annotation processor did not see. */
    private static List<String> findTests() throws IOException, URISyntaxException, ClassNotFoundException {
        Path root = Path.of(JcstressTest.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        List<String> tests = new ArrayList<>();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.toList()) {
                String path = root.relativize(file).toString();
                if (path.endsWith(".class")) {
                    String name = path.substring(0, path.lastIndexOf('.')).replace('/', '.');
                    Class<?> type = Class.forName(name, false, JcstressTest.class.getClassLoader());
                    if (type.isAnnotationPresent(JCStressTest.class)) {
                        tests.add(type.getCanonicalName());
                    }
                }
            }
        }
        return tests.stream().filter(Pattern.compile(ONLY).asPredicate()).toList();
    }

    /** In a JVM of its own, because jcstress writes into the working folder and forks with its own class path. */
    private int runJcstress() throws IOException, InterruptedException {
        List<String> command = ChildJvm.command("org.openjdk.jcstress.Main");
        command.addAll(List.of("-t", ONLY, "-time", String.valueOf(MILLIS)));
        // A state with a connection is large, and small batches keep the two actors close together.
        command.addAll(List.of("-strideSize", "64", "-strideCount", "4"));
        if (MODE == null) {
            command.addAll(List.of("-f", "1", "-fsm", "1", "-iters", "3", "-sc", "false", "-af", "NONE"));
            command.addAll(List.of("-c", "2", "-pth", "false", "-jvmArgs", "-XX:+UseSerialGC"));
        } else {
            command.addAll(List.of("-m", MODE));
        }
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("output").toFile())
                .start();
        try {
            assertThat(process.waitFor(TIMEOUT_HOURS, TimeUnit.HOURS))
                    .as("jcstress has ended")
                    .isTrue();
            return process.exitValue();
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }

    private List<TestResult> readResults(String output) throws IOException, ClassNotFoundException {
        List<Path> found;
        try (Stream<Path> files = Files.list(folder)) {
            found = files.filter(file -> file.toString().endsWith(".bin.gz")).toList();
        }
        assertThat(found).as("the result file of this run:%n%s", output).hasSize(1);
        InProcessCollector collector = new InProcessCollector();
        DiskReadCollector reader = new DiskReadCollector(found.get(0).toString(), collector);
        try {
            reader.dump();
        } finally {
            reader.close();
        }
        return List.copyOf(collector.getTestResults());
    }

    private static Map<String, Long> outcomes(TestResult result) {
        Map<String, Long> counts = new TreeMap<>();
        result.getStateKeys().forEach(outcome -> counts.put("(" + outcome + ")", result.getCount(outcome)));
        return counts;
    }
}
