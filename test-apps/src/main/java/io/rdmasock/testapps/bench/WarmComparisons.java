package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.ConcurrentPingPong;
import io.rdmasock.testapps.harness.TestHost;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Warm JVMs in closed loops, and their targets. */
final class WarmComparisons {
    private static final String UNIX = "JDK Unix-domain";

    private final TestHost host;
    private final Programs linked;
    private final Programs tcp;
    private final List<Comparison> all = new ArrayList<>();

    private WarmComparisons(Contenders contenders) {
        host = contenders.host;
        linked = contenders.linked;
        tcp = contenders.tcp;
    }

    static List<Comparison> of(Contenders contenders) {
        WarmComparisons comparisons = new WarmComparisons(contenders);
        comparisons.addRoundTrips();
        comparisons.addStreams();
        comparisons.addCrowd();
        comparisons.addProduct("netty", "Netty", "Netty requests on NIO, 4 connections", 10_000, 5, "nio");
        comparisons.addProduct("netty-epoll", "Netty", "Netty requests on epoll, 4 connections", 10_000, 4, "epoll");
        // On two cores, compiling Kafka's hot code takes well over a minute.
        comparisons.addProduct("kafka", "Kafka", "Kafka records of 1 KiB, in and out", 100_000, 1);
        Hdfs.comparison("hdfs", "the fifth job on one HDFS", 5, 1, contenders).ifPresent(comparisons.all::add);
        return comparisons.all;
    }

    private void addRoundTrips() {
        Candidate ucx = NativePeers.ucxLatency(host, 64);
        all.add(new Comparison(
                "lat-socket",
                "64 B round trip, Socket",
                Unit.MICROSECONDS,
                linked.latency(OURS),
                new Rival(ucx, 1.25),
                new Rival(tcp.latency(TCP), 0.1),
                new Rival(tcp.with("unix", "api=CHANNEL").latency(UNIX), Rival.NO_TARGET)));
        all.add(new Comparison(
                "lat-channel",
                "64 B round trip, blocking channel",
                Unit.MICROSECONDS,
                linked.with("api=CHANNEL", "direct").latency(OURS),
                new Rival(ucx, 1.25)));
        // 1 KiB goes by rendezvous, so a cost which only rendezvous writes pay shows here.
        all.add(new Comparison(
                "lat-1024",
                "1 KiB round trip, Socket",
                Unit.MICROSECONDS,
                linked.with("size=1024").latency(OURS),
                new Rival(NativePeers.ucxLatency(host, 1024), 2)));
        Programs selector = linked.with("api=SELECTOR", "direct");
        all.add(new Comparison(
                "lat-selector",
                "64 B round trip, Selector",
                Unit.MICROSECONDS,
                selector.latency(OURS),
                new Rival(ucx, 3)));
        all.add(new Comparison(
                "lat-idle",
                "64 B round trip, Selector with 1,000 idle connections",
                Unit.MICROSECONDS,
                selector.with("idle=1000").latency(OURS),
                new Rival(selector.latency("with none idle"), 2)));
    }

    private void addStreams() {
        for (int size : new int[] {64, 64 << 10, 1 << 20}) {
            String label = size == 64 ? "64 B" : size == 1 << 20 ? "1 MiB" : "64 KiB";
            for (boolean direct : new boolean[] {false, true}) {
                String[] how = {"size=" + size, direct ? "direct" : "heap", direct ? "api=CHANNEL" : "api=SOCKET"};
                List<Rival> rivals = NativePeers.ucxBandwidths(host, size, size == 1 << 20 ? 2 : 1);
                if (size == 1 << 20) {
                    rivals.add(new Rival(tcp.with(how).bandwidth(TCP, 1e9), 3));
                }
                if (size == 1 << 20 && direct) {
                    rivals.add(new Rival(tcp.with(how).with("unix").bandwidth(UNIX, 1e9), Rival.NO_TARGET));
                }
                all.add(new Comparison(
                        "bw-" + size + "-" + how[1],
                        label + " writes, " + (direct ? "direct buffer" : "byte[]"),
                        Unit.GIGABYTES_A_SECOND,
                        linked.with(how).bandwidth(OURS, 1e9),
                        rivals.toArray(Rival[]::new)));
            }
        }
    }

    private void addCrowd() {
        addRate(
                "crowd",
                "round trips, 64 busy connections",
                programs -> programs.with("soloMillis=5000").paced(9000, 200),
                new Turns.Work(ConcurrentPingPong.class, Programs.ROUND_TRIP_BYTES),
                1.2);
    }

    private void addProduct(String id, String name, String work, long warmMillis, double target, String... arguments) {
        Contenders.product(name)
                .ifPresent(main -> addRate(
                        id,
                        work,
                        programs -> programs.with(arguments).paced(warmMillis, 300),
                        new Turns.Work(main, 2 << 10),
                        target));
    }

    private void addRate(String id, String work, UnaryOperator<Programs> how, Turns.Work program, double target) {
        all.add(new Comparison(
                id,
                work,
                Unit.THOUSANDS_A_SECOND,
                how.apply(linked).rate(OURS, program),
                new Rival(how.apply(tcp).rate(TCP, program), target)));
    }
}
