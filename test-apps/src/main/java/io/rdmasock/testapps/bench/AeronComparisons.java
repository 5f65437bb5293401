package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;

import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.util.List;

/** Small messages beside Aeron IPC, which needs a rewritten program. Both run the same loops, with a copy at each end. */
final class AeronComparisons {
    private static final String AERON = "Aeron IPC";
    private static final String SIZE = "size=64";

    private AeronComparisons() {}

    static List<Comparison> of(Contenders contenders) {
        return Contenders.product("AeronIpc").map(main -> of(contenders, main)).orElse(List.of());
    }

    private static List<Comparison> of(Contenders contenders, Class<?> main) {
        // Aeron is faster without bounds checks, and the peer should be at its best.
        Jvm jvm = Contenders.PLAIN.flags(
                "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED", "-Dagrona.disable.bounds.checks=true");
        Programs linked = contenders.linked.with(SIZE);
        Programs aeron = Programs.onTcp(contenders.host, jvm, jvm)
                .with(SIZE)
                .paced(linked.pace().warmMillis(), linked.pace().windowMillis());
        return List.of(
                new Comparison(
                        "aeron-lat",
                        "64 B round trip, Socket",
                        Unit.MICROSECONDS,
                        linked.latency(OURS),
                        new Rival(aeron.latency(AERON, main), 1.3)),
                new Comparison(
                        "aeron-bw",
                        "64 B writes, byte[]",
                        Unit.GIGABYTES_A_SECOND,
                        linked.bandwidth(OURS, 1e9),
                        new Rival(aeron.with("stream").bandwidth(AERON, 1e9, main, Pair::server), 0.75)));
    }
}
