package io.rdmasock.testapps.bench;

import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;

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

    static String row(Result result) {
        Contest.Unit unit = result.contest().unit();
        String suffix = unit.isOverhead() ? " " + unit.symbol + " more" : "";
        String target = result.hasTarget()
                ? (unit.moreIsBetter ? "at least " : "at most ")
                        + number(result.rival().target())
                        + suffix
                        + (result.meetsTarget() ? ": met" : ": MISSED")
                : "";
        return "| "
                + String.join(
                        " | ",
                        result.contest().work(),
                        figure(result.ours(), unit),
                        result.rival().peer().name(),
                        figure(result.theirs(), unit),
                        number(result.ratio()) + suffix + " (" + number(result.lowQuartile()) + " to "
                                + number(result.highQuartile()) + ")",
                        target)
                + " |";
    }

    private static String figure(Sample sample, Contest.Unit unit) {
        return number(sample.value()) + " " + unit.symbol
                + (Double.isNaN(sample.p99()) ? "" : " (p99 " + number(sample.p99()) + ")")
                + (Double.isNaN(sample.cpuSecondsPerGib())
                        ? ""
                        : " (" + number(sample.cpuSecondsPerGib()) + " CPU s/GiB)");
    }

    static String json(List<Result> results) {
        JsonArray rows = new JsonArray();
        for (Result result : results) {
            JsonObject row = new JsonObject();
            row.addProperty("id", result.contest().id());
            row.addProperty("work", result.contest().work());
            row.addProperty("unit", result.contest().unit().symbol);
            row.add("ours", json(result.ours()));
            row.addProperty("peer", result.rival().peer().name());
            row.add("theirs", json(result.theirs()));
            row.addProperty("ratio", result.ratio());
            row.addProperty("lowQuartile", result.lowQuartile());
            row.addProperty("highQuartile", result.highQuartile());
            if (result.hasTarget()) {
                row.addProperty("target", result.rival().target());
                row.addProperty("met", result.meetsTarget());
            }
            rows.add(row);
        }
        return new GsonBuilder().setPrettyPrinting().create().toJson(rows) + "\n";
    }

    private static JsonObject json(Sample sample) {
        JsonObject fields = new JsonObject();
        fields.addProperty("median", sample.value());
        if (!Double.isNaN(sample.p99())) {
            fields.addProperty("p99", sample.p99());
        }
        if (!Double.isNaN(sample.cpuSecondsPerGib())) {
            fields.addProperty("cpuSecondsPerGib", sample.cpuSecondsPerGib());
        }
        return fields;
    }
}
