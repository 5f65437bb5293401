package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An installed JDK. */
public record Jdk(Path home, int feature) {
    public static final Jdk CURRENT =
            new Jdk(Path.of(System.getProperty("java.home")), Runtime.version().feature());

    private static final Pattern VERSION = Pattern.compile("JAVA_VERSION=\"(\\d+)");

    /** The running JDK, and those whose homes {@code $TEST_JDKS} lists, separated by colons. */
    public static List<Jdk> all() {
        List<Jdk> all = new ArrayList<>(List.of(CURRENT));
        for (String home : System.getenv().getOrDefault("TEST_JDKS", "").split(":", -1)) {
            if (!home.isEmpty()) {
                all.add(at(Path.of(home)));
            }
        }
        return all;
    }

    public static Jdk newest() {
        return Collections.max(all(), Comparator.comparingInt(Jdk::feature));
    }

    private static Jdk at(Path home) {
        try {
            Matcher version = VERSION.matcher(Files.readString(home.resolve("release")));
            if (!version.find()) {
                throw new IOException("its release file names no version");
            }
            return new Jdk(home, Integer.parseInt(version.group(1)));
        } catch (IOException e) {
            throw new UncheckedIOException("TEST_JDKS names " + home + ", which is no JDK", e);
        }
    }

    public boolean hasVirtualThreads() {
        return feature >= 21;
    }

    public String java() {
        return home.resolve("bin/java").toString();
    }

    @Override
    public String toString() {
        return "JDK " + feature;
    }
}
