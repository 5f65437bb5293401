package io.rdmasock.testapps.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A piece of work, the agent's way of doing it, and the peers that it is held against. */
record Contest(String id, String work, Unit unit, Contender ours, List<Rival> rivals) {
    static final double NO_TARGET = Double.NaN;

    enum Unit {
        MICROSECONDS("us", false),
        MILLISECONDS("ms", false),
        MEBIBYTES("MiB", false),
        PERCENT("% of a core", false),
        GIGABYTES_A_SECOND("GB/s", true),
        MEGABYTES_A_SECOND("MB/s", true),
        THOUSANDS_A_SECOND("k/s", true);

        final String symbol;
        final boolean moreIsBetter;

        Unit(String symbol, boolean moreIsBetter) {
            this.symbol = symbol;
            this.moreIsBetter = moreIsBetter;
        }

        /** Whether ours is compared by how much more it takes, and not by a ratio. */
        boolean isOverhead() {
            return this == MILLISECONDS || this == MEBIBYTES || this == PERCENT;
        }
    }

    /** The target bounds ours over the peer's; for an overhead, ours less the peer's. */
    record Rival(Contender peer, double target) {}

    Contest(String id, String work, Unit unit, Contender ours, Rival... rivals) {
        this(id, work, unit, ours, List.of(rivals));
    }

    /** Each round takes ours and then each peer, back to back, since core placement drifts between rounds. */
    List<Result> run(int rounds) throws IOException {
        List<Sample> own = new ArrayList<>();
        Map<Rival, List<Sample>> others = new LinkedHashMap<>();
        for (int round = 0; round < rounds; round++) {
            own.add(ours.measure().take());
            for (Rival rival : rivals) {
                others.computeIfAbsent(rival, any -> new ArrayList<>())
                        .add(rival.peer().measure().take());
            }
        }
        List<Result> results = new ArrayList<>();
        others.forEach((rival, samples) -> results.add(Result.of(this, rival, own, samples)));
        return results;
    }
}
