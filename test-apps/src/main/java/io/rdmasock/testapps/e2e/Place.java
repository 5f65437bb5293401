package io.rdmasock.testapps.e2e;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Where programs run: this host, or a guest of the lab. It ends those that are left when it is closed. */
public abstract class Place implements Closeable {
    private static final int LIFETIME_SECONDS = 1500;

    private final Path folder;
    private final Duration patience;
    private final List<Child> children = new ArrayList<>();

    Place(Path folder, Duration patience) {
        this.folder = folder;
        this.patience = patience;
    }

    /** The address at which servers here are reached. */
    public abstract String address();

    /** Runs a bash script, and does not wait for it. */
    abstract void submit(Path script) throws IOException;

    Duration patience() {
        return patience;
    }

    /** A folder that programs here and the caller both see, under the same path. */
    public Path newFolder(String prefix) throws IOException {
        return Files.createTempDirectory(folder, prefix + "-");
    }

    public Child start(String... command) throws IOException {
        return start(newFolder("command"), List.of(command));
    }

    Child start(Path own, List<String> command) throws IOException {
        StringJoiner words = new StringJoiner(" ");
        command.forEach(word -> words.add(quote(word)));
        String script = """
                cd %s
                timeout -s KILL %d bash -c 'echo $$ >pid; exec "$@"' - %s </dev/null >out 2>err
                echo $? >status.new && mv status.new status
                """.formatted(quote(own.toString()), LIFETIME_SECONDS, words);
        submit(Files.writeString(own.resolve("script"), script));
        Child child = new Child(this, own);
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

    public void endChildren() throws IOException {
        for (Child child : List.copyOf(children)) {
            child.kill();
        }
        children.clear();
    }

    @Override
    public void close() throws IOException {
        endChildren();
    }
}
