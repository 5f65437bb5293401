package io.rdmasock.agent.startup;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.lang.instrument.Instrumentation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Says why the agent has given up in one of the JVM's performance counters, which jstat reads too. That takes no thread,
 * file or native code of the agent's, so the commands learn it from an agent that has no socket for them.
 */
public final class GiveUpCounter implements Consumer<String> {
    private static final String NAME = "io.rdmasock.gaveUp";
    private static final String PACKAGE = "jdk.internal.perf";

    // HotSpot's codes for a counter's variability and unit.
    private static final int CONSTANT = 1;
    private static final int STRING = 5;

    /** The largest PerfDataMemorySize. */
    private static final int MAX_FILE_BYTES = 2 << 20;

    private final Instrumentation instrumentation;

    GiveUpCounter(Instrumentation instrumentation) {
        this.instrumentation = instrumentation;
    }

    @Override
    public void accept(String line) {
        try {
            Map<String, Set<Module>> exports = Map.of(PACKAGE, Set.of(GiveUpCounter.class.getModule()));
            instrumentation.redefineModule(Object.class.getModule(), Set.of(), exports, Map.of(), Set.of(), Map.of());
            Class<?> perf = Class.forName(PACKAGE + ".Perf");
            perf.getMethod("createString", String.class, int.class, int.class, String.class)
                    .invoke(perf.getMethod("getPerf").invoke(null), NAME, CONSTANT, STRING, line);
        } catch (ReflectiveOperationException | RuntimeException deniedToo) {
            // The log has the line.
        }
    }

    /** Empty if that process's agent has not given up, or its counters can't be read. */
    public static Optional<String> of(long pid) {
        Path process = Path.of("/proc", Long.toString(pid));
        try {
            Optional<String> file = find("(?m) (/.*/hsperfdata_.*/\\d+)$", Files.readAllBytes(process.resolve("maps")));
            if (file.isEmpty()) {
                return file;
            }
            try (InputStream in = Files.newInputStream(process.resolve("root" + file.get()))) {
                // A counter's value follows its name, and both end with a zero byte.
                return find(Pattern.quote(NAME) + "\0+([^\0]+)", in.readNBytes(MAX_FILE_BYTES));
            }
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    private static Optional<String> find(String pattern, byte[] text) {
        return Pattern.compile(pattern)
                .matcher(new String(text, UTF_8))
                .results()
                .findFirst()
                .map(found -> found.group(1));
    }
}
