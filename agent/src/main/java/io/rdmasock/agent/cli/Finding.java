package io.rdmasock.agent.cli;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** The outcome of one check. A warning or a fault has a remedy, and a note is a passed check that has one. */
record Finding(String check, Level level, String text, String remedy) {
    enum Level {
        OK,
        /** Links work, but not as well as they could. */
        WARNING,
        /** Links that this host is built for can't work. */
        FAULT;

        String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The names are a promise to users. */
    Map<String, Object> fields() {
        return new TreeMap<>(Map.of("check", check, "level", level.word(), "finding", text, "remedy", remedy));
    }

    /** The finding, and its remedy below it. */
    List<String> lines() {
        String line = "%-8s %-12s %s".formatted(level.word(), check, text);
        return remedy.isEmpty() ? List.of(line) : List.of(line, " ".repeat(22) + "-> " + remedy);
    }

    static Finding ok(String check, String text) {
        return new Finding(check, Level.OK, text, "");
    }

    static Finding warning(String check, String text, String remedy) {
        return new Finding(check, Level.WARNING, text, remedy);
    }

    static Finding fault(String check, String text, String remedy) {
        return new Finding(check, Level.FAULT, text, remedy);
    }
}
