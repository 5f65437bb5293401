package io.rdmasock.agent.cli;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/**
 * How one step of a selftest ended.
 *
 * @param figures what the step counted or measured, by their names in the report
 */
record Verdict(String step, Outcome outcome, String text, Map<String, Object> figures) {
    enum Outcome {
        PASS,
        /** Links work, but something deserves a look. */
        WARN,
        FAIL,
        SKIP
    }

    Verdict(String step, Outcome outcome, String text) {
        this(step, outcome, text, Map.of());
    }

    static boolean anyFailed(List<Verdict> verdicts) {
        return verdicts.stream().anyMatch(verdict -> verdict.outcome == Outcome.FAIL);
    }

    Verdict redacted(Redactor redactor) {
        return new Verdict(step, outcome, redactor.text(text), figures);
    }

    String line() {
        return "%-5s %-16s %s".formatted(outcome, step, text);
    }

    /** The names are a promise to users. */
    Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("step", step);
        fields.put("verdict", outcome.name().toLowerCase(Locale.ROOT));
        fields.put("text", text);
        fields.putAll(new TreeMap<>(figures));
        return fields;
    }

    /** Leaves the figures out, which only the report needs. */
    void sendTo(Probe probe) throws IOException {
        probe.sendText(step);
        probe.sendText(outcome.name());
        probe.sendText(text);
    }

    static Verdict readFrom(Probe probe) throws IOException {
        return new Verdict(probe.in.readUTF(), probe.receiveConstant(Outcome.class), probe.in.readUTF());
    }
}
