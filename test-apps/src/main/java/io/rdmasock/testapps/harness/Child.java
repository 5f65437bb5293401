package io.rdmasock.testapps.harness;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A program that runs on a {@link TestHost}. Its output, process id and exit status are files in its folder. */
public final class Child {
    private static final long POLL_MILLIS = 10;
    private static final int MAX_QUOTED = 4000;
    private static final Pattern INTERNAL_ERROR_LINE = Pattern.compile("rdma-sock: internal error.*");

    /** A pattern and not a JSON parser, because a killed JVM can leave half a report. */
    private static final Pattern INTERNAL_ERROR_COUNT = Pattern.compile("\"internalErrors\":\\s*[1-9]\\d*");

    private final TestHost testHost;
    private final Path folder;
    private final boolean expectsInternalErrors;

    private interface Probe<T> {
        Optional<T> poll() throws IOException;
    }

    Child(TestHost testHost, Path folder, boolean expectsInternalErrors) {
        this.testHost = testHost;
        this.folder = folder;
        this.expectsInternalErrors = expectsInternalErrors;
    }

    public TestHost testHost() {
        return testHost;
    }

    public Path folder() {
        return folder;
    }

    public String out() throws IOException {
        return read("out");
    }

    public String err() throws IOException {
        return read("err");
    }

    private String read(String name) throws IOException {
        Path file = folder.resolve(name);
        return Files.exists(file) ? new String(Files.readAllBytes(file), UTF_8) : "";
    }

    public boolean hasEnded() {
        return Files.exists(folder.resolve("status"));
    }

    /** Waits for a line of output that starts with this word, and returns the rest of it. */
    public String value(String name) throws IOException {
        Pattern line = Pattern.compile("(?m)^" + Pattern.quote(name) + " (.*)\n");
        return await(
                        "printed \"" + name + "\"",
                        () -> line.matcher(out()).results().findFirst())
                .group(1);
    }

    public long number(String name) throws IOException {
        return Long.parseLong(value(name));
    }

    public long pid() throws IOException {
        return Long.parseLong(await("started", () -> wholeLine("pid")));
    }

    public int status() throws IOException {
        return Integer.parseInt(await("ended", () -> wholeLine("status")));
    }

    private Optional<String> wholeLine(String name) throws IOException {
        return Optional.of(read(name)).filter(text -> text.endsWith("\n")).map(String::strip);
    }

    /** Waits for the program to exit, and throws unless its status is 0. */
    public Child succeed() throws IOException {
        if (status() != 0) {
            throw failure("ended with status " + status());
        }
        return this;
    }

    /** Waits for the program to exit, and returns the report that its agent wrote. */
    public AgentReport report() throws IOException {
        status();
        return new AgentReport(JsonParser.parseString(Files.readString(folder.resolve(Jvm.REPORT)))
                .getAsJsonObject());
    }

    /** Reads both sources, because a killed JVM writes no report, and a full heap can keep a line from being logged. */
    void checkForInternalErrors() throws IOException {
        if (expectsInternalErrors) {
            return;
        }
        Optional<MatchResult> found = Stream.concat(
                        INTERNAL_ERROR_LINE.matcher(err()).results(),
                        INTERNAL_ERROR_COUNT.matcher(read(Jvm.REPORT)).results())
                .findFirst();
        if (found.isPresent()) {
            throw failure("had an unexpected internal error (" + found.get().group() + ")");
        }
    }

    public void signal(String name) throws IOException {
        testHost.shell("kill -" + name + " " + pid());
    }

    public void kill() throws IOException {
        if (!hasEnded()) {
            testHost.shell("kill -KILL " + pid() + " || true");
            status();
        }
    }

    /** A state that a test waits for. */
    public interface Condition {
        boolean holds() throws IOException;
    }

    /** Waits for the condition. Throws if the program exits first, or if the host's timeout passes. */
    public void awaitThat(String what, Condition condition) throws IOException {
        await(what, () -> condition.holds() ? Optional.of(true) : Optional.empty());
    }

    private <T> T await(String what, Probe<T> probe) throws IOException {
        long deadline = System.nanoTime() + testHost.timeout().toNanos();
        while (true) {
            boolean lastTry = hasEnded() || System.nanoTime() > deadline;
            Optional<T> found = probe.poll();
            if (found.isPresent()) {
                return found.get();
            }
            if (lastTry) {
                throw failure("never " + what);
            }
            try {
                Thread.sleep(POLL_MILLIS);
            } catch (InterruptedException e) {
                throw new InterruptedIOException();
            }
        }
    }

    private IOException failure(String what) throws IOException {
        return new IOException("the program in " + folder + " " + what + "\n" + tail(out()) + tail(err()));
    }

    private static String tail(String text) {
        return text.substring(Math.max(0, text.length() - MAX_QUOTED));
    }
}
