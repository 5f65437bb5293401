package io.rdmasock.testapps.bench;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.stream.Collectors;

/** Results as a Markdown table and as JSON. */
final class Tables {
    static final String HEADER =
            "| work | rdma-sock | peer | its figure | ratio (middle half) | target |\n| --- | --- | --- | --- | --- | --- |";

    private Tables() {}

    static String number(double value) {
        return BigDecimal.valueOf(value)
                .round(new MathContext(3))
                .stripTrailingZeros()
                .toPlainString();
    }

    static String overheadSuffix(Unit unit) {
        return unit.isOverhead() ? " " + unit.symbol + " more" : "";
    }

    /** Returns nothing for a figure that was not measured. */
    private static String optional(String format, double value) {
        return Double.isFinite(value) ? String.format(format, number(value)) : "";
    }

    static String row(Result result) {
        Unit unit = result.comparison().unit();
        String target = result.rival().isOtherBuild()
                ? result.verdict()
                : result.targets().stream()
                        .map(each -> each.text() + (each.isMet() ? ": met" : ": MISSED"))
                        .collect(Collectors.joining("; "));
        return "| "
                + String.join(
                        " | ",
                        result.comparison().work(),
                        figure(result.ours(), unit),
                        result.rival().peer().name(),
                        figure(result.theirs(), unit),
                        number(result.ratio()) + overheadSuffix(unit) + " (" + number(result.lowQuartile()) + " to "
                                + number(result.highQuartile()) + ")" + optional("; CPU %s", result.cpuRatio())
                                + optional("; p99 %s", result.p99Ratio()),
                        target)
                + " |";
    }

    private static String figure(Sample sample, Unit unit) {
        return number(sample.value()) + " " + unit.symbol + optional(" (p99 %s us)", sample.p99())
                + optional(" (%s " + unit.cpu.symbol + ")", sample.cpu());
    }

    static String json(List<Result> results) {
        JsonArray rows = new JsonArray();
        for (Result result : results) {
            JsonObject row = new JsonObject();
            row.addProperty("id", result.comparison().id());
            row.addProperty("work", result.comparison().work());
            row.addProperty("unit", result.comparison().unit().symbol);
            row.add("ours", json(result.ours(), result.comparison().unit()));
            row.addProperty("peer", result.rival().peer().name());
            row.add("theirs", json(result.theirs(), result.comparison().unit()));
            row.addProperty("ratio", result.ratio());
            row.addProperty("lowQuartile", result.lowQuartile());
            row.addProperty("highQuartile", result.highQuartile());
            addIfKnown(row, "cpuRatio", result.cpuRatio());
            addIfKnown(row, "p99Ratio", result.p99Ratio());
            addIfKnown(row, "target", result.rival().target());
            addIfKnown(row, "cpuTarget", result.rival().cpuTarget());
            addIfKnown(row, "p99Target", result.rival().p99Target());
            row.addProperty("allowance", result.rival().allowance());
            if (!result.targets().isEmpty()) {
                row.addProperty("met", result.targets().stream().allMatch(Result.Target::isMet));
            }
            if (result.rival().isOtherBuild()) {
                row.addProperty("verdict", result.verdict());
            }
            rows.add(row);
        }
        return new GsonBuilder().setPrettyPrinting().create().toJson(rows) + "\n";
    }

    private static JsonObject json(Sample sample, Unit unit) {
        JsonObject fields = new JsonObject();
        fields.addProperty("median", sample.value());
        addIfKnown(fields, "p99", sample.p99());
        addIfKnown(fields, unit.cpu.jsonName, sample.cpu());
        return fields;
    }

    private static void addIfKnown(JsonObject fields, String name, double value) {
        if (Double.isFinite(value)) {
            fields.addProperty(name, value);
        }
    }
}
