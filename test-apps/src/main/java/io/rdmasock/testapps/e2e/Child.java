package io.rdmasock.testapps.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonParser;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;

/** A program that was started in a place. All that is known of it is in the files of its folder. */
public final class Child {
    private static final long POLL_MILLIS = 10;
    private static final int MAX_QUOTED = 4000;

    private final Place place;
    private final Path folder;

    private interface Probe<T> {
        Optional<T> look() throws IOException;
    }

    Child(Place place, Path folder) {
        this.place = place;
        this.folder = folder;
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

    /** Waits for the end, and throws unless it was a good one. */
    public Child succeed() throws IOException {
        if (status() != 0) {
            throw failure("ended with status " + status());
        }
        return this;
    }

    /** What the agent wrote at exit. */
    public AgentReport report() throws IOException {
        status();
        return new AgentReport(JsonParser.parseString(Files.readString(folder.resolve(Jvm.REPORT)))
                .getAsJsonObject());
    }

    public void signal(String name) throws IOException {
        place.shell("kill -" + name + " " + pid());
    }

    public void kill() throws IOException {
        if (!hasEnded()) {
            place.shell("kill -KILL " + pid() + " || true");
            status();
        }
    }

    /** Something that is waited for. */
    public interface Condition {
        boolean holds() throws IOException;
    }

    /** Fails if the program ends first, or takes too long. */
    public void awaitThat(String what, Condition condition) throws IOException {
        await(what, () -> condition.holds() ? Optional.of(true) : Optional.empty());
    }

    private <T> T await(String what, Probe<T> probe) throws IOException {
        long deadline = System.nanoTime() + place.patience().toNanos();
        while (true) {
            boolean over = hasEnded() || System.nanoTime() > deadline;
            Optional<T> found = probe.look();
            if (found.isPresent()) {
                return found.get();
            }
            if (over) {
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
