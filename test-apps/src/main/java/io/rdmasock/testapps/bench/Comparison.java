package io.rdmasock.testapps.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A workload, the candidate that runs it with the agent, and the rivals that it is compared with.
 *
 * @param maxTurns the most samples in a round, for those that take long
 */
record Comparison(String id, String work, Unit unit, Candidate ours, List<Rival> rivals, int maxTurns) {
    Comparison(String id, String work, Unit unit, Candidate ours, Rival... rivals) {
        this(id, work, unit, ours, List.of(rivals), Integer.MAX_VALUE);
    }

    Comparison inAtMost(int turns) {
        return new Comparison(id, work, unit, ours, rivals, turns);
    }

    /** Returns this comparison with one rival only: the agent's side of {@code other}, which runs another jar. */
    Comparison againstBuild(String name, Comparison other) {
        return new Comparison(id, work, unit, ours, Rival.otherBuild(new Candidate(name, other.ours.starter())))
                .inAtMost(maxTurns);
    }

    /**
     * Each round starts new JVMs, because the JIT compiles differently each time. In a round, the candidates alternate.
     */
    List<Result> run(int rounds, int turns) throws IOException {
        Map<Candidate, List<Sample>> samples = new LinkedHashMap<>();
        samples.put(ours, new ArrayList<>());
        rivals.forEach(rival -> samples.put(rival.peer(), new ArrayList<>()));
        for (int round = 0; round < rounds; round++) {
            runRound(samples, Math.min(turns, maxTurns));
        }
        return rivals.stream()
                .map(rival -> Result.of(
                        this, rival, requireNonNull(samples.get(ours)), requireNonNull(samples.get(rival.peer()))))
                .toList();
    }

    private static void runRound(Map<Candidate, List<Sample>> samples, int turns) throws IOException {
        record Running(Candidate.Meter meter, List<Sample> samples) {}
        List<Running> candidates = new ArrayList<>();
        for (Map.Entry<Candidate, List<Sample>> entry : samples.entrySet()) {
            candidates.add(new Running(entry.getKey().starter().start(), entry.getValue()));
        }
        // The warm-up alternates too. If Kafka were stopped for a rival's whole warm-up, it would time out and
        // recompile.
        for (boolean warming = true; warming; ) {
            warming = false;
            for (Running candidate : candidates) {
                warming |= candidate.meter().warmUp();
            }
        }
        for (int turn = 0; turn < turns; turn++) {
            for (Running candidate : candidates) {
                candidate.samples().add(candidate.meter().take());
            }
        }
        for (Running candidate : candidates) {
            candidate.meter().finish();
        }
    }
}
