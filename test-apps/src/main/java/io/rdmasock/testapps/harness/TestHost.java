package io.rdmasock.testapps.harness;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/**
 * Runs programs on this host or in a guest of the lab. Closing it kills the programs that still run, and throws if an
 * agent recorded an internal error. Owned by one test at a time.
 */
public abstract class TestHost implements Closeable {
    private static final int LIFETIME_SECONDS = 1500;

    private final Path folder;
    private final Duration timeout;
    private final List<Child> children = new ArrayList<>();

    TestHost(Path folder, Duration timeout) {
        this.folder = folder;
        this.timeout = timeout;
    }

    /** The address at which clients reach the servers on this host. */
    public abstract String address();

    /** Runs a bash script, and does not wait for it. */
    abstract void submit(Path script) throws IOException;

    /** How long a test waits for a program on this host before it fails. */
    Duration timeout() {
        return timeout;
    }

    /** Makes a folder that the test and the programs on this host see under one path. */
    public Path newFolder(String prefix) throws IOException {
        return Files.createTempDirectory(folder, prefix + "-");
    }

    public Child start(String... command) throws IOException {
        return start(newFolder("command"), List.of(command), false);
    }

    Child start(Path childFolder, List<String> command, boolean expectsInternalErrors) throws IOException {
        StringJoiner words = new StringJoiner(" ");
        command.forEach(word -> words.add(quote(word)));
        String script = """
                cd %s
                timeout -s KILL %d bash -c 'echo $$ >pid; exec "$@"' - %s </dev/null >out 2>err
                echo $? >status.new; times >cpu-time; mv status.new status
                """.formatted(quote(childFolder.toString()), LIFETIME_SECONDS, words);
        submit(Files.writeString(childFolder.resolve("script"), script));
        Child child = new Child(this, childFolder, expectsInternalErrors);
        children.add(child);
        return child;
    }

    private static String quote(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }

    /** Runs a line of bash that has to succeed, and returns its output. */
    public String shell(String line) throws IOException {
        return start("bash", "-ec", line).succeed().out();
    }

    /** Kills the programs that still run, and then throws if any program's agent recorded an internal error. */
    public void endChildren() throws IOException {
        List<Child> started = List.copyOf(children);
        for (Child child : started) {
            child.kill();
        }
        children.clear();
        for (Child child : started) {
            child.checkForInternalErrors();
        }
    }

    @Override
    public void close() throws IOException {
        endChildren();
    }
}
