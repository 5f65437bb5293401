package io.rdmasock.testapps.bench;

import java.util.Arrays;
import java.util.List;

/**
 * The medians of a contest against one peer.
 *
 * @param ratio the median of the rounds' ratios; for an overhead, of their differences
 */
record Result(Contest contest, Contest.Rival rival, Sample ours, Sample theirs, double ratio) {
    static Result of(Contest contest, Contest.Rival rival, List<Sample> ours, List<Sample> theirs) {
        double[] ratios = new double[ours.size()];
        Arrays.setAll(
                ratios,
                i -> contest.unit().isOverhead()
                        ? ours.get(i).value() - theirs.get(i).value()
                        : ours.get(i).value() / theirs.get(i).value());
        return new Result(contest, rival, median(ours), median(theirs), median(ratios));
    }

    private static Sample median(List<Sample> samples) {
        return new Sample(
                median(samples.stream().mapToDouble(Sample::value).toArray()),
                median(samples.stream().mapToDouble(Sample::p99).toArray()),
                median(samples.stream().mapToDouble(Sample::cpuSecondsPerGib).toArray()));
    }

    private static double median(double[] values) {
        Arrays.sort(values);
        return (values[(values.length - 1) / 2] + values[values.length / 2]) / 2;
    }

    boolean hasTarget() {
        return !Double.isNaN(rival.target());
    }

    boolean meetsTarget() {
        return contest.unit().moreIsBetter ? ratio >= rival.target() : ratio <= rival.target();
    }
}
