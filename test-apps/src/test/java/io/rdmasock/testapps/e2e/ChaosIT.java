package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Chaos;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * While {@link Chaos} runs under short time-outs, its JVMs are stopped and continued, their agents are switched off and
 * on, and the device is cut and mended. No byte may be wrong, no clean end may come early, no call may hang, and nothing
 * may stay behind. {@code -Dchaos.seed=N} makes other connections and other disturbances.
 */
class ChaosIT extends OnDevice {
    private static final long SEED = Long.getLong("chaos.seed", 1);
    private static final int SHORT_RUN = 8;
    private static final int LONG_RUN = 30;
    private static final int CONNECTIONS_PER_DISTURBANCE = 15;
    private static final long LINK_BYTES_PER_DISTURBANCE = 2 << 20;
    private static final int MOST_DESCRIPTORS = 50;

    private final SplittableRandom random = new SplittableRandom(SEED);

    /** What one end of a connection says of it. */
    private record End(long wrote, long read, boolean isClean) {}

    @ParameterizedTest
    @CsvSource({"prefer,", "require, false"})
    void streamsOnVerbsSurvive(String mode, @Nullable String sharedLinks) throws Exception {
        run(jvm(Jdk.CURRENT, "rdma", mode, sharedLinks), true, SHORT_RUN);
        assertThat(host.counts().writeBytes()).isPositive();
    }

    @Tag("full")
    @ParameterizedTest
    @CsvSource({"rdma, prefer, false", "rdma, require, true", "shm, require,"})
    void streamsOfVirtualThreadsSurviveForLonger(String link, String mode, @Nullable String sharedLinks)
            throws Exception {
        Jvm jvm = jvm(Jdk.newest(), link, mode, sharedLinks);
        Pair pair = run(jvm.flags("-Dvirtual=" + Jdk.newest().hasVirtualThreads()), link.equals("rdma"), LONG_RUN);
        assertThat(pair.client().report().bytes(link)).isGreaterThan(LONG_RUN * LINK_BYTES_PER_DISTURBANCE / 2);
    }

    @Tag("full")
    @Test
    void plainTcpKeepsTheSamePromises() throws Exception {
        run(Jvm.plain(Jdk.CURRENT), false, SHORT_RUN);
    }

    private static Jvm jvm(Jdk jdk, String link, String mode, @Nullable String sharedLinks) {
        return Jvm.withAgent(
                        jdk, """
                connect * * via=%s mode=%s
                bind * * via=%1$s
                set idle-timeout 300ms
                set stall-timeout 200ms
                set max-pinned 256m
                """.formatted(link, mode) + (sharedLinks == null ? "" : "set shared-links " + sharedLinks))
                .optimizing();
    }

    /** On verbs, each disturbance waits until the device has carried more bytes, and so meets live links. */
    private Pair run(Jvm jvm, boolean isOnVerbs, int disturbances) throws IOException, InterruptedException {
        host.set("late_us=100");
        Gates gates = new Gates(host);
        Pair pair = start(jvm, jvm, Chaos.class, "seed=" + SEED, gates.argument());
        Child client = pair.client();
        for (int i = 0; i < disturbances; i++) {
            long carried = host.counts().bytes();
            int enough = ends(client).size() + CONNECTIONS_PER_DISTURBANCE;
            client.awaitThat("ended more connections", () -> ends(client).size() >= enough);
            if (isOnVerbs) {
                client.awaitThat(
                        "used verbs again", () -> host.counts().bytes() > carried + LINK_BYTES_PER_DISTURBANCE);
            }
            disturb(pair.both().get(random.nextInt(2)), i, jvm);
        }
        gates.open("stop");
        client.value("exit");
        gates.open("finish");
        pair.server().value("exit");
        for (Child end : pair.both()) {
            assertThat(end.out().lines()).noneMatch(line -> line.startsWith("fault"));
            assertThat(end.err()).doesNotContain("Exception in thread");
            end.awaitThat("freed its links", () -> hasFreedAll(end));
        }
        gates.open("exit");
        pair.succeed();
        assertNoEarlyEnd(ends(client), ends(pair.server()));
        assertNoEarlyEnd(ends(pair.server()), ends(client));
        return pair;
    }

    private void disturb(Child victim, int turn, Jvm jvm) throws IOException, InterruptedException {
        // Some pauses end before the time-outs, and some after.
        long millis = random.nextInt(random.nextBoolean() ? 50 : 900);
        if (turn % 8 == 5 && jvm.rules() != null && !jvm.rules().contains("require")) {
            for (String command : new String[] {"off", "on"}) {
                new Commands(host, Jdk.CURRENT)
                        .start(command, "" + victim.pid())
                        .succeed();
            }
        } else if (turn % 4 == 2) {
            host.cut();
            Thread.sleep(millis);
            host.mend();
        } else {
            victim.signal("STOP");
            Thread.sleep(millis);
            victim.signal("CONT");
        }
    }

    private boolean hasFreedAll(Child end) throws IOException {
        Path process = Path.of("/proc/" + end.pid());
        try (Stream<Path> descriptors = Files.list(process.resolve("fd"))) {
            // The JVM keeps each jar of the long class path open.
            long open = descriptors.filter(each -> !each.toFile().isFile()).count();
            return open <= MOST_DESCRIPTORS
                    && !Files.readString(process.resolve("maps")).contains("memfd:rdma-sock")
                    && host.regionLengths(end).isEmpty()
                    && host.counts(end).count("live_completion_queues") == 0;
        }
    }

    /** By the connection's id. The pattern leaves out a line that is still being written. */
    private static Map<String, End> ends(Child program) throws IOException {
        return program.out()
                .lines()
                .filter(line -> line.matches("end .* (true|false)"))
                .map(line -> line.split(" ", -1))
                .collect(Collectors.toMap(
                        words -> words[1],
                        words -> new End(
                                Long.parseLong(words[2]), Long.parseLong(words[3]), Boolean.parseBoolean(words[4]))));
    }

    private static void assertNoEarlyEnd(Map<String, End> readers, Map<String, End> writers) {
        assertThat(readers.keySet()).isEqualTo(writers.keySet());
        readers.forEach((id, reader) -> {
            if (reader.isClean()) {
                assertThat(reader.read())
                        .as("bytes before the clean end of connection " + id)
                        .isGreaterThanOrEqualTo(writers.get(id).wrote());
            }
        });
    }
}
