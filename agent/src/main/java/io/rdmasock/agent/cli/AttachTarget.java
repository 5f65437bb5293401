package io.rdmasock.agent.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmasock.bindings.libc.Processes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides whether a process is safe to attach to. Unless a JVM's attach socket is open already, the JDK asks for it with
 * SIGQUIT. That ends a process that does not catch it, and a JVM that can't act on it prints all its threads' stacks.
 */
record AttachTarget(long pid) {
    private static final int SIGQUIT = 3;

    /** HotSpot's thread that acts on the signal, as its name is shortened up to JDK 25, and from 26 on. */
    private static final String[] DISPATCHER = {"Signal Dispatch", "Signal ..atcher"};

    private static final String ATTACH_OFF = "-XX:+DisableAttachMechanism";
    private static final String ATTACH_ON = "-XX:-DisableAttachMechanism";
    private static final int MAX_OPTION_FILE_BYTES = 1 << 20;

    /** An argument file may name an options file, which may name a flags file. */
    private static final int MAX_NESTING = 3;

    /** Throws, with the cause, if it is not. */
    void check() throws IOException {
        RunningAgent.checkIsProcess(pid);
        String mapped;
        try {
            mapped = read("maps");
        } catch (IOException e) {
            throw new IOException("only the own user of process " + pid + " and root may attach to it", e);
        }
        if (!mapped.contains("/libjvm.so")) {
            throw refusal("is not a JVM");
        }
        if (Processes.status(pid, "State").matches("[Tt].*")) {
            throw refusal("is stopped; let it continue first");
        }
        if (!hasAttachSocket()) {
            checkTakesSignal();
        }
    }

    /** Some JDKs look in their own /tmp for a process of their own pid namespace, and signal it if that has no socket. */
    private boolean hasAttachSocket() {
        long ownId = Processes.idInOwnNamespace(pid);
        String socket = "/tmp/.java_pid" + ownId;
        return Files.exists(inProc("root" + socket)) && (ownId != pid || Files.exists(Path.of(socket)));
    }

    private void checkTakesSignal() throws IOException {
        String caught = Processes.status(pid, "SigCgt");
        if (caught.isEmpty() || (Long.parseUnsignedLong(caught, 16) & 1L << (SIGQUIT - 1)) == 0) {
            throw refusal("has no attach socket and does not catch SIGQUIT, so attaching could end it;"
                    + " it runs with -Xrs or -XX:+ReduceSignalUsage, or is still starting");
        }
        if (!Processes.mayHaveThread(Long.toString(pid), DISPATCHER)) {
            throw refusal(
                    "has no attach socket, and attaching would send SIGQUIT to a handler that may not be the JVM's;"
                            + " its JVM runs with -Xrs, is still starting, or is not HotSpot of Java 17 or later");
        }
        List<String> options = options();
        if (options.lastIndexOf(ATTACH_OFF) > options.lastIndexOf(ATTACH_ON)) {
            throw refusal(
                    "does not let tools attach; it has to be started with " + ATTACH_ON + ", which is the default");
        }
    }

    /** In the order in which the JVM applies them. The JDK finds the flag itself only in a JVM with performance data. */
    private List<String> options() throws IOException {
        List<String> options = new ArrayList<>();
        addOptions(variable("JAVA_TOOL_OPTIONS") + " " + variable("JDK_JAVA_OPTIONS"), MAX_NESTING, options);
        addOptions(read("cmdline") + " " + variable("_JAVA_OPTIONS"), MAX_NESTING, options);
        return options;
    }

    private void addOptions(String text, int nesting, List<String> options) {
        for (String word : text.split("[\\s\0\"']+", -1)) {
            String file = word.replaceFirst("^(@|-XX:VMOptionsFile=|-XX:Flags=)", "");
            if (nesting > 0 && !file.equals(word)) {
                addOptions(optionFile(file).replaceAll("(?m)^\\s*#.*", ""), nesting - 1, options);
            } else {
                // A flags file has its options without the prefix.
                options.add(word.matches("[+-]\\w+") && nesting < MAX_NESTING ? "-XX:" + word : word);
            }
        }
    }

    private String optionFile(String name) {
        try {
            Path file = inProc((name.startsWith("/") ? "root" : "cwd/") + name);
            return Files.isRegularFile(file) && Files.size(file) <= MAX_OPTION_FILE_BYTES
                    ? Files.readString(file, ISO_8859_1)
                    : "";
        } catch (IOException | InvalidPathException unreadable) {
            return "";
        }
    }

    private String variable(String name) throws IOException {
        for (String entry : read("environ").split("\0", -1)) {
            if (entry.startsWith(name + "=")) {
                return entry.substring(name.length() + 1);
            }
        }
        return "";
    }

    private String read(String name) throws IOException {
        return Files.readString(inProc(name), ISO_8859_1);
    }

    private Path inProc(String name) {
        return Path.of("/proc/" + pid + "/" + name);
    }

    private IOException refusal(String why) {
        return new IOException("process " + pid + " " + why);
    }
}
