package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.ConcurrentPingPong;
import io.rdmasock.testapps.apps.Job;
import io.rdmasock.testapps.harness.Jvm;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** New JVMs, and their targets. */
final class ColdComparisons {
    private static final int FEW_TURNS = 3;

    private final Contenders contenders;
    private final Programs linked;
    private final Programs tcp;
    private final List<Comparison> all = new ArrayList<>();

    private ColdComparisons(Contenders contenders) {
        this.contenders = contenders;
        linked = contenders.linked;
        tcp = contenders.tcp;
    }

    static List<Comparison> of(Contenders contenders) {
        ColdComparisons comparisons = new ColdComparisons(contenders);
        comparisons.addStarts();
        comparisons.addJobs();
        comparisons.addFirstSeconds();
        comparisons.addProducts();
        comparisons.addJitWork();
        return comparisons.all;
    }

    private void addStarts() {
        all.add(new Comparison(
                "startup",
                "JVM start to listening",
                Unit.MILLISECONDS,
                ColdRuns.startup(OURS, contenders.selected),
                new Rival(ColdRuns.startup(TCP, tcp), 250)));
        addUnselected("cold-unselected-cpu", "CPU time", Unit.MILLISECONDS, Footprints.Use::cpuMillis, 150);
        addUnselected("cold-unselected-memory", "memory", Unit.MEBIBYTES, Footprints.Use::mebibytes, 12);
        all.add(new Comparison(
                "cold-link",
                "from a first busy connection to its link",
                Unit.MILLISECONDS,
                ColdRuns.firstTrips(OURS, linked),
                new Rival(ColdRuns.firstTrips("JDK TCP, to its first replies", tcp), Rival.NO_TARGET)));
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
        addShortJob("cold-job", "a job of 15,000 round trips", "trips=15000");
        addShortJob(
                "cold-job-crowd",
                "a job of 3,000 round trips on each of 64 connections",
                "trips=3000",
                "connections=64");
        addShortJob(
                "cold-job-paced",
                "a job of 2,500 round trips with pauses of 1 ms",
                "trips=2500",
                "size=1024",
                "pauseMicros=1000");
        all.add(new Comparison(
                        "cold-job-long",
                        "a job of 150,000 round trips",
                        Unit.SECONDS,
                        ColdRuns.job(OURS, linked.with("trips=150000"), Job.class),
                        new Rival(ColdRuns.job(TCP, tcp.with("trips=150000"), Job.class), 1 / 3.0))
                .inAtMost(FEW_TURNS));
    }

    /** Such a job may rightly end on TCP. */
    private void addShortJob(String id, String work, String... how) {
        all.add(new Comparison(
                id,
                work + ", with the JVMs' starts",
                Unit.SECONDS,
                ColdRuns.jobWithStarts(OURS, contenders.selected.with(how)),
                new Rival(ColdRuns.jobWithStarts(TCP, tcp.with(how)), 1.1)
                        .cpuAtMost(1.5)
                        .allowing(0.5)));
    }

    private void addFirstSeconds() {
        for (Api api : Api.values()) {
            addCrowd(api.name().toLowerCase(Locale.ROOT), linked.with("api=" + api), tcp.with("api=" + api));
        }
        Contenders.withVirtualThreads().ifPresent(jdk -> {
            Jvm plain = Jvm.plain(jdk).flags(Contenders.VIRTUAL);
            Jvm agent = contenders.agentOn(jdk).flags(Contenders.VIRTUAL);
            addCrowd("virtual", contenders.onLink(agent), Programs.onTcp(contenders.host, plain, plain));
        });
        addStream("cold-bw-64", "64 B writes", 64, 1, "api=SOCKET");
        addStream("cold-bw-selector", "64 KiB writes with a Selector", 64 << 10, 1, "api=SELECTOR", "direct");
        addStream("cold-bw-1048576", "1 MiB writes", 1 << 20, 1.5, "api=CHANNEL", "direct");
    }

    private void addCrowd(String api, Programs ours, Programs theirs) {
        all.add(new Comparison(
                        "cold-crowd-" + api,
                        "64 busy connections with a thread each, from second 2 to 4: " + api,
                        Unit.THOUSANDS_A_SECOND,
                        ColdRuns.rate(OURS, ours.paced(2000, 2000), ConcurrentPingPong.class),
                        new Rival(ColdRuns.rate(TCP, theirs.paced(2000, 2000), ConcurrentPingPong.class), 1.2))
                .inAtMost(FEW_TURNS));
    }

    private void addStream(String id, String work, int size, double target, String... how) {
        all.add(new Comparison(
                id,
                work + ", from second 1.5 to 3",
                Unit.GIGABYTES_A_SECOND,
                ColdRuns.bandwidth(OURS, linked.with(how).with("size=" + size).paced(1500, 1500)),
                NativePeers.ucxBandwidths(contenders.host, size, target).toArray(Rival[]::new)));
    }

    private void addProducts() {
        addFirstTenSeconds("Netty", "Netty requests");
        addFirstTenSeconds("Kafka", "Kafka records of 1 KiB");
        Hdfs.comparison("cold-hdfs", "a job on a new HDFS", 1, 1.03, contenders).ifPresent(all::add);
        Contenders.product("H2")
                .ifPresent(main -> all.add(new Comparison(
                                "cold-h2",
                                "the first job of a new H2 database server",
                                Unit.SECONDS,
                                ColdRuns.job(OURS, linked, main),
                                new Rival(ColdRuns.job(TCP, tcp, main), 1.03))
                        .inAtMost(FEW_TURNS)));
    }

    private void addJitWork() {
        for (JitWork figure : JitWork.values()) {
            all.add(new Comparison(
                            "jit-" + figure.name().toLowerCase(Locale.ROOT),
                            figure.text + " in 3 s of round trips on a Selector, both ends",
                            figure.unit,
                            figure.of(OURS, linked),
                            new Rival(figure.of(TCP, tcp), Rival.NO_TARGET))
                    .inAtMost(FEW_TURNS));
        }
    }

    private void addFirstTenSeconds(String product, String work) {
        Contenders.product(product)
                .ifPresent(main -> all.add(new Comparison(
                                "cold-" + product.toLowerCase(Locale.ROOT),
                                work + ", in the first 10 s",
                                Unit.THOUSANDS_A_SECOND,
                                ColdRuns.rate(OURS, linked.paced(0, 10_000), main),
                                new Rival(ColdRuns.rate(TCP, tcp.paced(0, 10_000), main), 0.97))
                        .inAtMost(FEW_TURNS)));
    }
}
