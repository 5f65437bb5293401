package io.rdmasock.testapps.e2e;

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
 */
public record Jvm(Jdk jdk, @Nullable String rules, List<String> flags, List<String> prefix) {
    public static final String EVERYTHING = "connect * *\nbind * *\n";
    public static final String REQUIRED = "connect * * mode=require\nbind * *\n";

    static final String REPORT = "report.json";

    public static Jvm plain(Jdk jdk) {
        return new Jvm(jdk, null, List.of(), List.of());
    }

    public static Jvm withAgent(Jdk jdk, String rules) {
        return new Jvm(jdk, rules, List.of(), List.of());
    }

    public Jvm flags(String... more) {
        List<String> all = new ArrayList<>(flags);
        Collections.addAll(all, more);
        return new Jvm(jdk, rules, all, prefix);
    }

    public Jvm under(String... command) {
        return new Jvm(jdk, rules, flags, List.of(command));
    }

    public Child start(Place place, Class<?> main, String... arguments) throws IOException {
        Path folder = place.newFolder(main.getSimpleName());
        List<String> command = new ArrayList<>(prefix);
        command.add(jdk.java());
        if (rules != null) {
            Path file = Files.writeString(folder.resolve("rules.conf"), rules);
            Collections.addAll(command, "-javaagent:" + Project.AGENT + "=" + file, "-Drdmasock.report=" + REPORT);
        }
        Collections.addAll(command, "-cp", System.getProperty("java.class.path"));
        command.addAll(flags);
        command.add(main.getName());
        Collections.addAll(command, arguments);
        return place.start(folder, command);
    }
}
