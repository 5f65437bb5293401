package io.rdmasock.testapps.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/**
 * The medians of a comparison with one rival.
 *
 * @param ratio the median of the turns' ratios; for an overhead, of their differences
 * @param lowQuartile the lower bound of the middle half of those ratios or differences
 * @param highQuartile the upper bound of that middle half
 * @param cpuRatio the median of the turns' ratios of CPU time, or NaN
 * @param p99Ratio the median of the turns' ratios of 99th percentiles, or NaN
 * @param turns how many pairs of samples there were
 */
record Result(
        Comparison comparison,
        Rival rival,
        Sample ours,
        Sample theirs,
        double ratio,
        double lowQuartile,
        double highQuartile,
        double cpuRatio,
        double p99Ratio,
        int turns) {
    private static final int MIN_TURNS_FOR_SPREAD = 3;

    static Result of(Comparison comparison, Rival rival, List<Sample> ours, List<Sample> theirs) {
        double[] ratios = new double[ours.size()];
        Arrays.setAll(
                ratios,
                i -> comparison.unit().isOverhead()
                        ? ours.get(i).value() - theirs.get(i).value()
                        : ours.get(i).value() / theirs.get(i).value());
        return new Result(
                comparison,
                rival,
                median(ours),
                median(theirs),
                median(ratios),
                quantile(ratios, 0.25),
                quantile(ratios, 0.75),
                medianRatio(ours, theirs, Sample::cpu),
                medianRatio(ours, theirs, Sample::p99),
                ratios.length);
    }

    private static double medianRatio(List<Sample> ours, List<Sample> theirs, ToDoubleFunction<Sample> figure) {
        return median(IntStream.range(0, ours.size())
                .mapToDouble(i -> figure.applyAsDouble(ours.get(i)) / figure.applyAsDouble(theirs.get(i)))
                .toArray());
    }

    private static Sample median(List<Sample> samples) {
        return new Sample(
                median(samples.stream().mapToDouble(Sample::value).toArray()),
                median(samples.stream().mapToDouble(Sample::p99).toArray()),
                median(samples.stream().mapToDouble(Sample::cpu).toArray()));
    }

    private static double median(double[] values) {
        return quantile(values, 0.5);
    }

    private static double quantile(double[] values, double fraction) {
        Arrays.sort(values);
        double index = fraction * (values.length - 1);
        double below = values[(int) index];
        return below + (index - Math.floor(index)) * (values[(int) Math.ceil(index)] - below);
    }

    /** Calls our figure worse or better only if the whole middle half of the turns agrees. */
    String verdict() {
        if (turns < MIN_TURNS_FOR_SPREAD) {
            return "too few samples";
        }
        double parity = comparison.unit().isOverhead() ? 0 : 1;
        if (lowQuartile <= parity && parity <= highQuartile) {
            return "within the spread";
        }
        boolean higher = lowQuartile > parity;
        return higher == comparison.unit().moreIsBetter ? "better" : "WORSE";
    }

    /** One bound, and whether this result keeps it. */
    record Target(String text, boolean isMet) {}

    private Target atMost(String text, double measured, double bound, double peersFigure) {
        return rival.allowance() == 0
                ? new Target(text, measured <= bound)
                : new Target(
                        text + " and " + Tables.number(rival.allowance()) + " s",
                        measured <= bound + rival.allowance() / peersFigure);
    }

    List<Target> targets() {
        List<Target> all = new ArrayList<>();
        Unit unit = comparison.unit();
        if (!Double.isNaN(rival.target())) {
            String bound = Tables.number(rival.target()) + Tables.overheadSuffix(unit);
            all.add(
                    unit.moreIsBetter
                            ? new Target("at least " + bound, ratio >= rival.target())
                            : atMost("at most " + bound, ratio, rival.target(), theirs.value()));
        }
        if (!Double.isNaN(rival.cpuTarget())) {
            all.add(atMost(
                    "CPU at most " + Tables.number(rival.cpuTarget()), cpuRatio, rival.cpuTarget(), theirs.cpu()));
        }
        if (!Double.isNaN(rival.p99Target())) {
            all.add(new Target("p99 at most " + Tables.number(rival.p99Target()), p99Ratio <= rival.p99Target()));
        }
        return all;
    }
}
