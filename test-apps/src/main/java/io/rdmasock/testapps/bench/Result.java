package io.rdmasock.testapps.bench;

import java.util.Arrays;
import java.util.List;

/**
 * The medians of a contest against one peer.
 *
 * @param ratio the median of the turns' ratios; for an overhead, of their differences
 * @param lowQuartile with the next, the bounds of the middle half of those
 */
record Result(
        Contest contest,
        Contest.Rival rival,
        Sample ours,
        Sample theirs,
        double ratio,
        double lowQuartile,
        double highQuartile) {
    static Result of(Contest contest, Contest.Rival rival, List<Sample> ours, List<Sample> theirs) {
        double[] ratios = new double[ours.size()];
        Arrays.setAll(
                ratios,
                i -> contest.unit().isOverhead()
                        ? ours.get(i).value() - theirs.get(i).value()
                        : ours.get(i).value() / theirs.get(i).value());
        return new Result(
                contest,
                rival,
                median(ours),
                median(theirs),
                median(ratios),
                quantile(ratios, 0.25),
                quantile(ratios, 0.75));
    }

    private static Sample median(List<Sample> samples) {
        return new Sample(
                median(samples.stream().mapToDouble(Sample::value).toArray()),
                median(samples.stream().mapToDouble(Sample::p99).toArray()),
                median(samples.stream().mapToDouble(Sample::cpuSecondsPerGib).toArray()));
    }

    private static double median(double[] values) {
        return quantile(values, 0.5);
    }

    private static double quantile(double[] values, double fraction) {
        Arrays.sort(values);
        double place = fraction * (values.length - 1);
        double below = values[(int) place];
        return below + (place - Math.floor(place)) * (values[(int) Math.ceil(place)] - below);
    }

    boolean hasTarget() {
        return !Double.isNaN(rival.target());
    }

    boolean meetsTarget() {
        return contest.unit().moreIsBetter ? ratio >= rival.target() : ratio <= rival.target();
    }
}
