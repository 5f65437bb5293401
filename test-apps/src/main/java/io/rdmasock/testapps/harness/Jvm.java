package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How to start a JVM.
 *
 * @param rules the text of the agent's rule file, or null for no agent
 * @param prefix a command that runs the JVM, such as {@code prlimit}
 * @param agentJar the jar that is loaded if there are rules
 * @param expectsInternalErrors whether the agent may record internal errors without failing the test
 */
public record Jvm(
        Jdk jdk,
        @Nullable String rules,
        List<String> flags,
        List<String> prefix,
        Path agentJar,
        boolean expectsInternalErrors) {
    public static final String EVERYTHING = "connect * *\nbind * *\n";
    public static final String REQUIRED = "connect * * mode=require\nbind * *\n";

    public static final String REPORT = "report.json";

    /** The highest tier of compilation. The tests set it, and the benchmark leaves it to the JVM. */
    private static final @Nullable String JIT_TIER = System.getProperty("programs.jit");

    public Jvm(Jdk jdk, @Nullable String rules, List<String> flags, List<String> prefix) {
        this(jdk, rules, flags, prefix, Project.AGENT, false);
    }

    public static Jvm plain(Jdk jdk) {
        return new Jvm(jdk, null, List.of(), List.of());
    }

    public static Jvm withAgent(Jdk jdk, String rules) {
        return new Jvm(jdk, rules, List.of(), List.of());
    }

    public Jvm flags(String... more) {
        List<String> all = new ArrayList<>(flags);
        Collections.addAll(all, more);
        return new Jvm(jdk, rules, all, prefix, agentJar, expectsInternalErrors);
    }

    /** Compiles with C2 in a test too. That is for long streams, for races, and for counts of allocations. */
    public Jvm optimizing() {
        return flags("-XX:TieredStopAtLevel=4");
    }

    public Jvm under(String... command) {
        return new Jvm(jdk, rules, flags, List.of(command), agentJar, expectsInternalErrors);
    }

    /** Loads another build of the agent, such as an earlier release. */
    public Jvm usingAgentJar(Path jar) {
        return new Jvm(jdk, rules, flags, prefix, jar, expectsInternalErrors);
    }

    /** For tests that inject faults. In every other JVM, an internal error of the agent fails the test. */
    public Jvm expectingInternalErrors() {
        return new Jvm(jdk, rules, flags, prefix, agentJar, true);
    }

    public Child start(TestHost testHost, Class<?> main, String... arguments) throws IOException {
        Path folder = testHost.newFolder(main.getSimpleName());
        List<String> command = new ArrayList<>(prefix);
        command.add(jdk.java());
        if (rules != null) {
            Path file = Files.writeString(folder.resolve("rules.conf"), rules);
            Collections.addAll(command, "-javaagent:" + agentJar + "=" + file, "-Drdmasock.report=" + REPORT);
        }
        Collections.addAll(command, "-cp", System.getProperty("java.class.path"));
        if (JIT_TIER != null) {
            command.add("-XX:TieredStopAtLevel=" + JIT_TIER);
        }
        command.addAll(flags);
        command.add(main.getName());
        Collections.addAll(command, arguments);
        return testHost.start(folder, command, expectsInternalErrors);
    }
}
