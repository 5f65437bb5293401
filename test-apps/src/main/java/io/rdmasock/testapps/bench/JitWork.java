package io.rdmasock.testapps.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Counts of what new JVMs load and compile, from HotSpot's logs. Unlike times, they hardly depend on the machine. */
enum JitWork {
    C1("machine code from C1", Unit.KIBIBYTES),
    C2("machine code from C2", Unit.KIBIBYTES),
    RECOMPILED("C2's compilations of a method beyond its first", Unit.METHODS),
    CLASSES("classes loaded", Unit.CLASSES);

    private static final String COMPILATIONS = "compilations.log";
    private static final String LOADS = "classes.log";
    private static final Pattern NMETHOD =
            Pattern.compile("<nmethod [^>]*?compiler='(c[12])'[^>]*? size='(\\d+)'[^>]*? method='([^']*)'");

    final String text;
    final Unit unit;

    JitWork(String text, Unit unit) {
        this.text = text;
        this.unit = unit;
    }

    Candidate of(String name, Programs programs) {
        Programs logged = programs.with("api=SELECTOR", "direct", "warmMillis=0", "millis=3000")
                .flags(
                        "-XX:+UnlockDiagnosticVMOptions",
                        "-XX:+LogCompilation",
                        "-XX:LogFile=" + COMPILATIONS,
                        "-Xlog:class+load:file=" + LOADS);
        return Candidate.perSample(name, () -> {
            double sum = 0;
            for (Child end : logged.finish(logged.start(Latency.class)).both()) {
                sum += countIn(end.folder());
            }
            return Sample.of(sum);
        });
    }

    private double countIn(Path folder) throws IOException {
        if (this == CLASSES) {
            return Files.readAllLines(folder.resolve(LOADS)).size();
        }
        List<MatchResult> compiled = NMETHOD.matcher(Files.readString(folder.resolve(COMPILATIONS), ISO_8859_1))
                .results()
                .filter(each -> each.group(1).equals(this == C1 ? "c1" : "c2"))
                .toList();
        if (compiled.isEmpty()) {
            throw new IOException("the log in " + folder + " shows no compiled method");
        }
        return this == RECOMPILED
                ? compiled.size()
                        - compiled.stream()
                                .map(each -> each.group(3))
                                .distinct()
                                .count()
                : compiled.stream()
                                .mapToLong(each -> Long.parseLong(each.group(2)))
                                .sum()
                        / 1024.0;
    }
}
