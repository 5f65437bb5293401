package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;

import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Lab;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;

/** Verbs between two guests, and their targets. */
final class LabComparisons {
    private LabComparisons() {}

    static List<Comparison> of(Lab lab, Path agentJar) {
        Programs required = programs(lab, agentJar, Jvm.REQUIRED);
        Programs verbs = required.with("api=CHANNEL", "direct").paced(70_000, 2000);
        UnaryOperator<Programs> large = programs ->
                programs.with("api=CHANNEL", "direct", "size=" + (8 << 20)).paced(20_000, 2000);
        String[] halfAMinute = {"warmMillis=0", "millis=30000"};
        return List.of(
                new Comparison(
                        "verbs-bw",
                        "1 MiB writes on Soft-RoCE (emulated)",
                        Unit.MEGABYTES_A_SECOND,
                        verbs.bandwidth(OURS, 1e6),
                        new Rival(NativePeers.ibWriteBw(lab.first, lab.second, 1 << 20, 200, ""), 0.85),
                        new Rival(NativePeers.rstream(lab.first, lab.second, 100), 1)),
                new Comparison(
                        "verbs-zero-copy",
                        "8 MiB writes with zero-copy on Soft-RoCE (emulated)",
                        Unit.MEGABYTES_A_SECOND,
                        large.apply(programs(lab, agentJar, Jvm.REQUIRED + "set zero-copy 1m\n"))
                                .bandwidth(OURS, 1e6),
                        new Rival(NativePeers.ibWriteBw(lab.first, lab.second, 8 << 20, 25, ""), 0.95),
                        new Rival(large.apply(required).bandwidth("with a copy", 1e6), Rival.NO_TARGET)),
                new Comparison(
                        "verbs-lat",
                        "64 B round trip on Soft-RoCE (emulated)",
                        Unit.MICROSECONDS,
                        verbs.latency(OURS),
                        new Rival(NativePeers.ibSendLat(lab.first, lab.second, 3000, ""), 1.5)),
                new Comparison(
                                "verbs-cold",
                                "a 30 s ping-pong in new JVMs, default mode (emulated)",
                                Unit.PERCENT_BY_SEND,
                                ColdRuns.shareBySend(
                                        OURS,
                                        programs(lab, agentJar, Jvm.EVERYTHING).with(halfAMinute)),
                                new Rival(ColdRuns.shareBySend("mode=require", required.with(halfAMinute)), 0.5))
                        .inAtMost(3));
    }

    private static Programs programs(Lab lab, Path agentJar, String rules) {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, rules).usingAgentJar(agentJar).flags("-XX:+UseSerialGC");
        return Programs.linked(lab.first, lab.second, jvm, "rdma");
    }
}
