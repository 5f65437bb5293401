package io.rdmasock.testapps.bench;

import static java.util.Objects.requireNonNull;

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

        /** A figure of processes at rest takes long, and is the same at every turn. */
        boolean isSteady() {
            return this == MEBIBYTES || this == PERCENT;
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

    /** Each round has new JVMs, since no two compile alike. In it the contenders take turns, back to back. */
    List<Result> run(int rounds, int turns) throws IOException {
        Map<Contender, List<Sample>> samples = new LinkedHashMap<>();
        samples.put(ours, new ArrayList<>());
        rivals.forEach(rival -> samples.put(rival.peer(), new ArrayList<>()));
        for (int round = 0; round < rounds; round++) {
            runRound(samples, unit.isSteady() ? 1 : turns);
        }
        return rivals.stream()
                .map(rival -> Result.of(
                        this, rival, requireNonNull(samples.get(ours)), requireNonNull(samples.get(rival.peer()))))
                .toList();
    }

    private static void runRound(Map<Contender, List<Sample>> samples, int turns) throws IOException {
        record Entrant(Contender.Meter meter, List<Sample> samples) {}
        List<Entrant> entrants = new ArrayList<>();
        for (Map.Entry<Contender, List<Sample>> entry : samples.entrySet()) {
            entrants.add(new Entrant(entry.getKey().entrance().enter(), entry.getValue()));
        }
        // In turns too: a Kafka that was stopped for all of a rival's warm-up would time out, and compile anew.
        for (boolean warming = true; warming; ) {
            warming = false;
            for (Entrant entrant : entrants) {
                warming |= entrant.meter().warmUp();
            }
        }
        for (int turn = 0; turn < turns; turn++) {
            for (Entrant entrant : entrants) {
                entrant.samples().add(entrant.meter().take());
            }
        }
        for (Entrant entrant : entrants) {
            entrant.meter().finish();
        }
    }
}
