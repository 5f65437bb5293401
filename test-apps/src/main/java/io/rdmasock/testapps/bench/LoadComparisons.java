package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Feeds;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.OpenLoop;
import io.rdmasock.testapps.apps.ShortConnections;
import io.rdmasock.testapps.harness.Pair;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;

/** Work in which a link has little to gain: short, crowded, paced, idle or behind a slow peer. */
final class LoadComparisons {
    /** It lets the JIT compiler finish, because that takes a core and the differences here are small. */
    private static final long WARM_MILLIS = 9000;

    private final Contenders contenders;
    private final Programs linked;
    private final Programs tcp;
    private final List<Comparison> all = new ArrayList<>();

    private LoadComparisons(Contenders contenders) {
        this.contenders = contenders;
        linked = contenders.linked.paced(WARM_MILLIS, 100);
        tcp = contenders.tcp.paced(WARM_MILLIS, 100);
    }

    static List<Comparison> of(Contenders contenders) {
        LoadComparisons comparisons = new LoadComparisons(contenders);
        comparisons.addShortConnections();
        comparisons.addUnlinked();
        comparisons.addBusyAndPaced();
        comparisons.addSlowPeers();
        comparisons.addResting();
        return comparisons.all;
    }

    private void addShortConnections() {
        addShortConnections(1, contenders.selected);
        // These end before, or about when, they have joined.
        addShortConnections(10, contenders.selected);
        addShortConnections(30, contenders.selected);
        addShortConnections(100, contenders.linkedInThisBuild.withLinkShare(0.3));
        addShortConnections(300, contenders.linkedInThisBuild.withLinkShare(0.7));
    }

    private void addShortConnections(int requests, Programs ours) {
        String length = "requests=" + requests;
        // Each connection's handshake and first requests take TCP. For the shorter ones, only the report proves the
        // link.
        double maxTcpShare = requests >= 300 ? 1 : Double.POSITIVE_INFINITY;
        Turns.Work work = new Turns.Work(ShortConnections.class, requests * Programs.ROUND_TRIP_BYTES, 0, maxTcpShare);
        all.add(new Comparison(
                requests == 1 ? "one-request" : "short-" + requests,
                requests == 1 ? "connections of one request" : "connections of " + requests + " requests",
                Unit.THOUSANDS_A_SECOND,
                ours.paced(WARM_MILLIS, 100).with(length).rate(OURS, work),
                new Rival(tcp.with(length).rate(TCP, work), 0.9).cpuAtMost(1.25)));
    }

    private void addUnlinked() {
        addUnlinked("unselected", "round trips, no rule matches", contenders.unselected);
        addUnlinked(
                "agentless",
                "round trips, peer has no agent",
                Programs.onTcp(contenders.host, Contenders.PLAIN, contenders.agent));
    }

    private void addUnlinked(String id, String work, Programs ours) {
        Turns.Work program = roundTrips(Latency.class);
        all.add(new Comparison(
                id,
                work,
                Unit.THOUSANDS_A_SECOND,
                ours.paced(WARM_MILLIS, 100).rate(OURS, program),
                new Rival(tcp.rate(TCP, program), 0.97)));
    }

    private static Turns.Work roundTrips(Class<?> main) {
        return new Turns.Work(main, Programs.ROUND_TRIP_BYTES);
    }

    private void addBusyAndPaced() {
        Turns.Work crowded = new Turns.Work(
                Latency.class, Programs.ROUND_TRIP_BYTES, Runtime.getRuntime().availableProcessors());
        UnaryOperator<Programs> working =
                programs -> programs.with("workMicros=50").paced(WARM_MILLIS, 300);
        all.add(new Comparison(
                "busy-host",
                "requests of 50 us, while every core has a busy process",
                Unit.THOUSANDS_A_SECOND,
                working.apply(linked).rate(OURS, crowded),
                new Rival(working.apply(tcp).rate(TCP, crowded), 0.9).p99AtMost(2)));
        addOpenLoop(Api.SOCKET, "Socket");
        addOpenLoop(Api.SELECTOR, "Selector");
    }

    private void addOpenLoop(Api api, String label) {
        UnaryOperator<Programs> how = programs -> programs.with("api=" + api).paced(WARM_MILLIS, 250);
        all.add(new Comparison(
                "open-" + label.toLowerCase(Locale.ROOT),
                "20,000 requests a second at random moments, " + label,
                Unit.MICROSECONDS,
                how.apply(linked).latency(OURS, OpenLoop.class),
                new Rival(how.apply(tcp).latency(TCP, OpenLoop.class), 1).cpuAtMost(1.25)));
    }

    private void addSlowPeers() {
        UnaryOperator<Programs> paced = programs -> programs.with("readers=150").paced(WARM_MILLIS, 500);
        // On RDMA, so many readers that stay behind exceed max-queued, and their streams go back to TCP.
        Programs ours = contenders.link.equals("rdma") ? contenders.selected : linked;
        all.add(new Comparison(
                "slow-consumers",
                "150 consumers that each take 0.8 MB/s",
                Unit.MEGABYTES_A_SECOND,
                paced.apply(ours).bandwidth(OURS, 1e6, Feeds.class, Pair::client),
                new Rival(paced.apply(tcp).bandwidth(TCP, 1e6, Feeds.class, Pair::client), 0.95).cpuAtMost(1)));
        addStopped(
                "stopped-cpu",
                "CPU use once those consumers stop",
                Unit.PERCENT,
                Footprints.Rest.READERS_STOPPED,
                Footprints.Use::idlePercent,
                1,
                "readers=150");
        String[] readers = {"readers=300", "socketBuffer=32768"};
        addStopped(
                "stopped-memory",
                "memory when 300 readers with 32 KiB buffers stop",
                Unit.MEBIBYTES,
                Footprints.Rest.READERS_STOPPED,
                Footprints.Use::mebibytes,
                256,
                readers);
        addStopped(
                "drained-memory",
                "memory once those readers have caught up",
                Unit.MEBIBYTES,
                Footprints.Rest.READERS_DRAINED,
                Footprints.Use::mebibytes,
                128,
                readers);
        all.add(new Comparison(
                        "paused-peer",
                        "worst wait at an event loop with new connections to a paused peer",
                        Unit.MILLISECONDS,
                        ColdRuns.worstWaitBesidePausedPeer(OURS, linked),
                        new Rival(ColdRuns.worstWaitBesidePausedPeer(TCP, tcp), 38))
                .inAtMost(3));
    }

    private void addStopped(
            String id,
            String work,
            Unit unit,
            Footprints.Rest rest,
            ToDoubleFunction<Footprints.Use> figure,
            double target,
            String... how) {
        all.add(new Comparison(
                        id,
                        work,
                        unit,
                        Footprints.bothEnds(OURS, linked.with(how), rest, figure),
                        new Rival(Footprints.bothEnds(TCP, tcp.with(how), rest, figure), target))
                .inAtMost(1));
    }

    private void addResting() {
        UnaryOperator<Programs> beside =
                programs -> programs.with("resting=64", "size=262144").paced(5000, 100);
        all.add(new Comparison(
                "beside-resting",
                "256 KiB writes beside 64 resting links",
                Unit.GIGABYTES_A_SECOND,
                beside.apply(linked).bandwidth(OURS, 1e9),
                new Rival(beside.apply(tcp).bandwidth(TCP, 1e9), 1).cpuAtMost(1)));
    }
}
