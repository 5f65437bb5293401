package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.ConcurrentPingPong;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** New JVMs, and their targets. */
final class ColdComparisons {
    private static final int FEW_TURNS = 3;

    private final Contenders contenders;
    private final Programs shm;
    private final Programs tcp;
    private final List<Comparison> all = new ArrayList<>();

    private ColdComparisons(Contenders contenders) {
        this.contenders = contenders;
        shm = contenders.shm;
        tcp = contenders.tcp;
    }

    static List<Comparison> of(Contenders contenders) {
        ColdComparisons comparisons = new ColdComparisons(contenders);
        comparisons.addStarts();
        comparisons.addJobs();
        comparisons.addFirstSeconds();
        comparisons.addProducts();
        return comparisons.all;
    }

    private void addStarts() {
        all.add(new Comparison(
                "startup",
                "JVM start to listening",
                Unit.MILLISECONDS,
                ColdRuns.startup(OURS, contenders.selected),
                new Rival(ColdRuns.startup(TCP, tcp), 250)));
        addUnselected("cold-unselected-cpu", "CPU time", Unit.MILLISECONDS, Footprints.Use::cpuMillis, 300);
        addUnselected("cold-unselected-memory", "memory", Unit.MEBIBYTES, Footprints.Use::mebibytes, 20);
        all.add(new Comparison(
                "cold-link",
                "from a first busy connection to its link",
                Unit.MILLISECONDS,
                ColdRuns.firstTrips(OURS, shm),
                new Rival(ColdRuns.firstTrips("JDK TCP, to its first replies", tcp), 250)));
    }

    private void addUnselected(
            String id, String what, Unit unit, ToDoubleFunction<Footprints.Use> figure, double target) {
        all.add(new Comparison(
                        id,
                        what + " of a JVM whose traffic no rule selects",
                        unit,
                        Footprints.largerEnd(OURS, contenders.unselected, Footprints.Rest.NEW_JVM, figure),
                        new Rival(Footprints.largerEnd(TCP, tcp, Footprints.Rest.NEW_JVM, figure), target))
                .inAtMost(FEW_TURNS));
    }

    private void addJobs() {
        addJob("cold-job", "a job of 15,000 round trips", contenders.selected, "trips=15000");
        addJob("cold-job-long", "a job of 150,000 round trips", shm, "trips=150000");
    }

    private void addJob(String id, String work, Programs ours, String size) {
        all.add(new Comparison(
                        id,
                        work,
                        Unit.SECONDS,
                        ColdRuns.job(OURS, ours.with(size)),
                        new Rival(ColdRuns.job(TCP, tcp.with(size)), 1.1).cpuAtMost(1.5))
                .inAtMost(ours.link() == null ? Integer.MAX_VALUE : FEW_TURNS));
    }

    private void addFirstSeconds() {
        all.add(new Comparison(
                        "cold-crowd",
                        "round trips on 64 busy connections, from second 2 to 4",
                        Unit.THOUSANDS_A_SECOND,
                        ColdRuns.rate(OURS, shm.paced(2000, 2000), ConcurrentPingPong.class),
                        new Rival(ColdRuns.rate(TCP, tcp.paced(2000, 2000), ConcurrentPingPong.class), 1.2))
                .inAtMost(FEW_TURNS));
        addStream("cold-bw-64", "64 B writes", 64, "api=SOCKET");
        addStream("cold-bw-selector", "64 KiB writes with a Selector", 64 << 10, "api=SELECTOR", "direct");
    }

    private void addStream(String id, String work, int size, String... how) {
        all.add(new Comparison(
                id,
                work + ", from second 1.5 to 3",
                Unit.GIGABYTES_A_SECOND,
                ColdRuns.bandwidth(OURS, shm.with(how).with("size=" + size).paced(1500, 1500)),
                NativePeers.ucxBandwidths(contenders.host, size, 1).toArray(Rival[]::new)));
    }

    private void addProducts() {
        addFirstTenSeconds("Netty", "Netty requests");
        addFirstTenSeconds("Kafka", "Kafka records of 1 KiB");
        Hdfs.comparison("cold-hdfs", "a job on a new HDFS", 1, contenders).ifPresent(all::add);
    }

    private void addFirstTenSeconds(String product, String work) {
        Contenders.product(product)
                .ifPresent(main -> all.add(new Comparison(
                                "cold-" + product.toLowerCase(Locale.ROOT),
                                work + ", in the first 10 s",
                                Unit.THOUSANDS_A_SECOND,
                                ColdRuns.rate(OURS, shm.paced(0, 10_000), main),
                                new Rival(ColdRuns.rate(TCP, tcp.paced(0, 10_000), main), 0.95))
                        .inAtMost(FEW_TURNS)));
    }
}
