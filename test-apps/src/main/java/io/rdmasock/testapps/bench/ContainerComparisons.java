package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.Containers;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Two containers that meet in shm-dir, beside TCP over their veth pair. */
final class ContainerComparisons {
    private ContainerComparisons() {}

    static List<Comparison> of(Containers containers) {
        Programs shm = programs(containers, Jvm.withAgent(Jdk.CURRENT, Jvm.EVERYTHING + Containers.RULES), "shm");
        Programs tcp = programs(containers, Contenders.PLAIN, null);
        Turns.Work roundTrips = new Turns.Work(Latency.class, Programs.ROUND_TRIP_BYTES);
        String[] direct = {"api=CHANNEL", "direct"};
        return List.of(
                new Comparison(
                        "containers-lat",
                        "64 B round trips between two containers",
                        Unit.THOUSANDS_A_SECOND,
                        shm.rate(OURS, roundTrips),
                        new Rival(tcp.rate(TCP, roundTrips), 10)),
                new Comparison(
                        "containers-bw",
                        "1 MiB writes between two containers",
                        Unit.GIGABYTES_A_SECOND,
                        shm.with(direct).bandwidth(OURS, 1e9),
                        new Rival(tcp.with(direct).bandwidth(TCP, 1e9), 3)));
    }

    /** They have no pid namespaces, because the benchmark has to stop and continue them. */
    private static Programs programs(Containers containers, Jvm jvm, @Nullable String link) {
        return new Programs(
                containers,
                containers,
                containers.in(containers.server, jvm, "rw", false),
                containers.in(containers.client, jvm, "ro", false),
                link,
                new Programs.Pace(5000, 100),
                List.of());
    }
}
