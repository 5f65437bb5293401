package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.faults.FullHeap;
import io.rdmasock.testapps.apps.faults.FullHeap.Case;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A stream whose calls allocate nothing on TCP survives a heap that is really full. */
class FullHeapIT extends WithFaults {
    private static final String RULES = """
            connect %1$s * mode=require
            connect %2$s *
            bind %1$s *
            bind %2$s *
            """.formatted(FullHeap.REQUIRED_ADDRESS, FullHeap.PREFERRED_ADDRESS);

    /** Less than a stopped receiver's kernel takes, and far more than the agents' own bytes. */
    private static final int TCP_SIGN_BYTES = 16 << 10;

    private static final String EXCEPTION_LOG = "exceptions.log";
    private static final Pattern OUT_OF_MEMORY_FRAME = Pattern.compile(
            "OutOfMemoryError.*\\n.*thrown in .*? '([^']+)' '[^']+' in '([^']+)'>\\n\\s*(at bci \\d+)?");
    /** Linking a lambda goes through dozens of the JDK's frames, which say nothing. */
    private static final Pattern TELLING_FRAME =
            Pattern.compile("io/rdmasock|sun/nio|java/util|java/nio|ClassLoader|linkCallSite|linkMethod");

    private static final int MAX_QUOTED_FRAMES = 80;

    record Run(Case scenario, Api api, String full, Jdk jdk) {}

    static List<Run> runs() {
        Jdk newest = Jdk.newest();
        return List.of(
                new Run(Case.PING_PONG, Api.SOCKET, "connector", Jdk.CURRENT),
                new Run(Case.PING_PONG, Api.CHANNEL, "acceptor", newest),
                new Run(Case.PING_PONG, Api.SELECTOR, "acceptor", Jdk.CURRENT),
                new Run(Case.LARGE_WRITES, Api.SOCKET, "acceptor", Jdk.CURRENT),
                new Run(Case.LARGE_WRITES, Api.SELECTOR, "connector", newest),
                new Run(Case.MOVE_BACK_AT_WRITER, Api.CHANNEL, "connector", Jdk.CURRENT),
                new Run(Case.MOVE_BACK_AT_READER, Api.SOCKET, "acceptor", newest),
                new Run(Case.BECOMES_BUSY, Api.SOCKET, "connector", Jdk.CURRENT),
                new Run(Case.BECOMES_BUSY, Api.CHANNEL, "acceptor", newest),
                new Run(Case.SHUTDOWN, Api.SOCKET, "connector", newest),
                new Run(Case.CLOSE, Api.CHANNEL, "acceptor", Jdk.CURRENT));
    }

    @ParameterizedTest
    @MethodSource("runs")
    void theProgramAllocatesNothingOnPlainTcp(Run run) throws IOException {
        assertHeapWasFull(run, perform(run, Jvm.plain(run.jdk()), Jvm.plain(run.jdk())));
    }

    @ParameterizedTest
    @MethodSource("runs")
    void everyByteArrivesAndLinksWorkAfterwards(Run run) throws IOException {
        Pair pair = perform(run, Jvm.withAgent(run.jdk(), RULES), faultyAgent(run.jdk(), RULES));
        for (Child child : pair.both()) {
            assertThat(child.number("shm-after")).isGreaterThanOrEqualTo(FullHeap.LAST_EXCHANGE_BYTES);
            assertThat(child.number("shm-before")).isGreaterThanOrEqualTo(leastLinkBytes(run.scenario()));
        }
        if (movesBack(run)) {
            assertThat(pair.client().report().count("movedBack.slow-reader.count"))
                    .isPositive();
        }
        assertHeapWasFull(run, pair);
    }

    private static void assertHeapWasFull(Run run, Pair pair) throws IOException {
        assertThat(frames(run.full().equals("connector") ? pair.client() : pair.server()))
                .as("the frames that OutOfMemoryError went through")
                .contains("Ballast.fill");
    }

    /** More than the exchanges before and after the full heap can account for, where the case stays on the link. */
    private static long leastLinkBytes(Case scenario) {
        return switch (scenario) {
            case PING_PONG -> (600 << 10) + 400;
            case LARGE_WRITES -> 6 << 20;
            case MOVE_BACK_AT_WRITER, MOVE_BACK_AT_READER -> 600 << 10;
            case SHUTDOWN, CLOSE -> 64 << 10;
            case BECOMES_BUSY -> 0;
        };
    }

    private static boolean movesBack(Run run) {
        return run.scenario() == Case.MOVE_BACK_AT_WRITER || run.scenario() == Case.MOVE_BACK_AT_READER;
    }

    private Pair perform(Run run, Jvm healthy, Jvm filling) throws IOException {
        // An error from a full heap has no stack trace, so the JVM's log has to tell where it was thrown.
        Jvm small = filling.flags("-Xmx24m", "-Xlog:exceptions=info:file=" + EXCEPTION_LOG + ":none");
        boolean connects = run.full().equals("connector");
        Pair pair = launch(
                connects ? healthy : small,
                connects ? small : healthy,
                FullHeap.class,
                "case=" + run.scenario(),
                "api=" + run.api(),
                "full=" + run.full());
        Child full = connects ? pair.client() : pair.server();
        Child other = connects ? pair.server() : pair.client();
        if (movesBack(run)) {
            boolean fullWrites = run.scenario() == Case.MOVE_BACK_AT_WRITER;
            stopReaderUntilMoveBack(fullWrites ? full : other, fullWrites ? other : full);
        }
        try {
            assertNoViolation(pair);
        } catch (AssertionError e) {
            throw new AssertionError(e.getMessage() + "--- OutOfMemoryError went through\n" + frames(full), e);
        }
        return pair;
    }

    private void stopReaderUntilMoveBack(Child writer, Child reader) throws IOException {
        Path wanted = writer.folder().resolveSibling(FullHeap.PAUSE_WANTED);
        writer.awaitThat("got ready", () -> writer.hasEnded() || wanted.toFile().length() > 0);
        if (writer.hasEnded() || reader.hasEnded()) {
            return;
        }
        reader.signal("STOP");
        long before = host.loopbackBytes();
        Files.write(wanted.resolveSibling(FullHeap.PAUSED), new byte[1]);
        writer.awaitThat("replayed", () -> writer.hasEnded() || host.loopbackBytes() - before > TCP_SIGN_BYTES);
        reader.signal("CONT");
    }

    /** In the order of their first appearance, so the frames of one error are together with the innermost first. */
    private static String frames(Child child) throws IOException {
        return OUT_OF_MEMORY_FRAME
                .matcher(Files.readString(child.folder().resolve(EXCEPTION_LOG), StandardCharsets.ISO_8859_1))
                .results()
                .map(frame -> "  " + frame.group(2) + "." + frame.group(1) + " "
                        + Objects.toString(frame.group(3), "compiled") + "\n")
                .filter(TELLING_FRAME.asPredicate())
                .distinct()
                .limit(MAX_QUOTED_FRAMES)
                .collect(Collectors.joining());
    }
}
