package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;
import static io.rdmasock.testapps.bench.Rival.NO_TARGET;

import io.rdmasock.testapps.apps.Bursts;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.SelectorPingPong;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Verbs on the software device, beside plain C, perftest and rsockets on the same device. The wire is modelled. */
final class VerbsComparisons {
    private static final String RULES = Contenders.BY_RDMA;
    private static final String WIRE = "latency_ns=1000";
    private static final String SHARED_ROWS =
            "cold-(?!link|unselected).*|jit-.*|one-request|short-.*|slow-consumers|kafka|hdfs";
    private static final String PERFTEST = " -d soft0 --use_old_post_send";
    private static final String[] CHANNEL = {"api=CHANNEL", "direct"};
    private static final String[] SELECTOR = {"api=SELECTOR", "direct"};

    private final DeviceHost host;
    private final Path agentJar;
    private final Programs verbs;
    private final List<Comparison> all = new ArrayList<>();

    private VerbsComparisons(DeviceHost host, Path agentJar) {
        this.host = host;
        this.agentJar = agentJar;
        verbs = programs(Jdk.CURRENT, RULES);
    }

    static List<Comparison> of(DeviceHost host, Path agentJar) {
        VerbsComparisons comparisons = new VerbsComparisons(host, agentJar);
        comparisons.addRoundTrips();
        comparisons.addRoundTripsBesideRsockets();
        comparisons.addDistantPeers();
        comparisons.addSmallWrites();
        comparisons.addLargeWrites();
        comparisons.addCrowds();
        comparisons.addFirstLink();
        comparisons.addRowsOfOneHost();
        return comparisons.all;
    }

    private Programs programs(Jdk jdk, String rules, String... flags) {
        Jvm jvm = Jvm.withAgent(jdk, rules).usingAgentJar(agentJar).flags(flags);
        return Programs.linked(host, host, jvm, "rdma").paced(5000, 100);
    }

    private void add(String id, String work, String model, Unit unit, Candidate ours, Rival... rivals) {
        add(new Comparison(id, work, unit, ours, rivals), model);
    }

    /** The agent's programs start first in each round, and so set the device up for their rivals too. */
    private void add(Comparison row, String model) {
        Candidate onModel = new Candidate(row.ours().name(), () -> {
            host.set("defaults", model);
            return row.ours().starter().start();
        });
        all.add(new Comparison(
                "verbs-" + row.id(),
                row.work() + " (software device)",
                row.unit(),
                onModel,
                row.rivals(),
                row.maxTurns()));
    }

    private void addRoundTrips() {
        Candidate inC = NativePeers.floorMedianRoundTrip(host);
        add(
                "lat-socket",
                "64 B round trip, Socket",
                WIRE,
                Unit.MICROSECONDS,
                verbs.latency(OURS),
                new Rival(inC, 1.12),
                new Rival(NativePeers.ibSendLat(host, host, 100_000, PERFTEST), NO_TARGET));
        add(
                "lat-channel",
                "64 B round trip, blocking channel",
                WIRE,
                Unit.MICROSECONDS,
                verbs.with(CHANNEL).latency(OURS),
                new Rival(inC, 1.12));
        Programs selector = verbs.with(SELECTOR);
        add(
                "lat-selector",
                "64 B round trip, Selector",
                WIRE,
                Unit.MICROSECONDS,
                selector.latency(OURS),
                new Rival(inC, 1.2));
        add(
                "lat-idle",
                "64 B round trip, Selector with 1,000 resting connections",
                WIRE,
                Unit.MICROSECONDS,
                selector.with("idle=1000").latency(OURS),
                new Rival(selector.latency("with none"), 1.05));
        Contenders.product("Netty")
                .ifPresent(netty -> add(
                        "lat-netty",
                        "64 B round trip, Netty on epoll, mean",
                        WIRE,
                        Unit.MICROSECONDS,
                        verbs.with("epoll", "connections=1", "size=64")
                                .paced(10_000, 100)
                                .meanLatency(OURS, new Turns.Work(netty, Programs.ROUND_TRIP_BYTES)),
                        new Rival(NativePeers.floorMeanRoundTrip(host), 1.2)));
        Contenders.withVirtualThreads()
                .ifPresent(jdk -> add(
                        "lat-virtual",
                        "64 B round trip, Socket on a virtual thread",
                        WIRE,
                        Unit.MICROSECONDS,
                        programs(jdk, RULES, Contenders.VIRTUAL).latency(OURS),
                        new Rival(inC, 1.2)));
    }

    /** rstream prints only a mean. The sender's core does the DMA, for both. */
    private void addRoundTripsBesideRsockets() {
        add(
                "mean-64",
                "64 B round trip, Socket, mean",
                WIRE,
                Unit.MICROSECONDS,
                verbs.meanLatency(OURS, new Turns.Work(Latency.class, Programs.ROUND_TRIP_BYTES)),
                new Rival(NativePeers.floorMeanRoundTrip(host), NO_TARGET),
                new Rival(NativePeers.rstreamRoundTrip(host, 64, 100_000), 1));
        for (int kib : new int[] {16, 128}) {
            int bytes = kib << 10;
            add(
                    "mean-" + bytes,
                    "request and reply of " + kib + " KiB at 100 Gb/s, mean",
                    WIRE + " gbps=100",
                    Unit.MICROSECONDS,
                    verbs.with(CHANNEL)
                            .with("size=" + bytes)
                            .meanLatency(OURS, new Turns.Work(Latency.class, 2 * bytes)),
                    new Rival(NativePeers.rstreamRoundTrip(host, bytes, 400_000 / kib), 1));
        }
    }

    private void addDistantPeers() {
        for (int micros : new int[] {10, 25}) {
            for (String[] api : List.of(new String[] {"api=SOCKET"}, SELECTOR)) {
                String name = api.length == 1 ? "Socket" : "Selector";
                add(
                        "far-" + micros + "-" + name.toLowerCase(Locale.ROOT),
                        "64 B round trip with " + micros + " us each way, " + name,
                        "latency_ns=" + 1000 * micros,
                        Unit.ADDED_MICROSECONDS,
                        verbs.with(api).latency(OURS),
                        new Rival(NativePeers.floorMedianRoundTrip(host), 2));
            }
        }
    }

    private void addSmallWrites() {
        add(
                "bw-64",
                "64 B writes, with posts of 200 ns",
                WIRE + " doorbell_ns=200",
                Unit.GIGABYTES_A_SECOND,
                verbs.with("size=64").bandwidth(OURS, 1e9),
                new Rival(NativePeers.floorStream(host), 2));
        Turns.Work bursts = new Turns.Work(Bursts.class, 64);
        add(
                "held",
                "the last write of a burst, if its thread then computes",
                WIRE,
                Unit.ADDED_MICROSECONDS,
                verbs.latency(OURS, bursts, Pair::server),
                new Rival(verbs.with("reads").latency("if it reads", bursts, Pair::server), 200));
        // The target of 11.5 GB/s, as a part of the 12.3 that the modelled wire carries.
        add(
                "bw-4096",
                "4 KiB writes at 100 Gb/s",
                WIRE + " gbps=100 no_dma=1",
                Unit.MEGABYTES_A_SECOND,
                verbs.with(CHANNEL).with("size=4096").bandwidth(OURS, 1e6),
                new Rival(NativePeers.ibWriteBw(host, host, 1 << 20, 3000, PERFTEST), 0.935));
    }

    private void addLargeWrites() {
        Programs zeroCopy = programs(Jdk.CURRENT, RULES + "set zero-copy 64k\n");
        for (int kib : new int[] {64, 1024}) {
            String size = "size=" + (kib << 10);
            add(
                    "bw-" + (kib << 10),
                    kib + " KiB writes at 400 Gb/s",
                    WIRE + " gbps=400 port_gbps=400 no_dma=1",
                    Unit.GIGABYTES_A_SECOND,
                    verbs.with(CHANNEL).with(size).bandwidth(OURS, 1e9),
                    new Rival(NativePeers.floorCopy(host, kib << 10), 0.9),
                    new Rival(zeroCopy.with(CHANNEL).with(size).bandwidth("with zero-copy", 1e9), NO_TARGET));
        }
    }

    private void addCrowds() {
        Programs tcp = Programs.onTcp(host, Contenders.PLAIN, Contenders.PLAIN);
        // In a slow turn, the heartbeats of 10,000 connections exceed a tenth of the payload.
        Turns.Work work = new Turns.Work(SelectorPingPong.class, Programs.ROUND_TRIP_BYTES, 0, 0.25);
        for (int connections : new int[] {1000, 10_000}) {
            UnaryOperator<Programs> how = programs -> ScaleComparisons.onSelector(programs, connections);
            add(
                    "selector-" + connections,
                    ScaleComparisons.selectorWork(connections),
                    WIRE,
                    Unit.THOUSANDS_A_SECOND,
                    how.apply(verbs).rate(OURS, work),
                    new Rival(how.apply(tcp).rate(TCP, work), 3));
        }
    }

    /** The work in which a link has least to gain, as it runs on shared memory. */
    private void addRowsOfOneHost() {
        Contenders contenders = new Contenders(host, agentJar);
        Stream.of(ColdComparisons.of(contenders), LoadComparisons.of(contenders), WarmComparisons.of(contenders))
                .flatMap(List::stream)
                .filter(row -> row.id().matches(SHARED_ROWS))
                .forEach(row -> add(row, WIRE));
    }

    private void addFirstLink() {
        Programs tcp = Programs.onTcp(host, Contenders.PLAIN, Contenders.PLAIN);
        add(
                "cold-link",
                "from a new JVM's first busy connection to its link",
                WIRE,
                Unit.MILLISECONDS,
                ColdRuns.firstTrips(OURS, verbs),
                new Rival(ColdRuns.firstTrips("JDK TCP, to its first replies", tcp), 350));
    }
}
