package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.ConcurrentPingPong;
import io.rdmasock.testapps.apps.ScatteredRequests;
import io.rdmasock.testapps.apps.SelectorPingPong;
import io.rdmasock.testapps.harness.Jvm;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;

/** Thousands of connections between two JVMs. */
final class ScaleComparisons {
    /** The JIT compiler shares two cores with the programs, and needs most of this. */
    private static final long WARM_MILLIS = 20_000;

    /** The heartbeats of all connections can fall into one turn, which is 2 MB for 10,000. */
    private static final Turns.Work SELECTOR_WORK =
            new Turns.Work(SelectorPingPong.class, Programs.ROUND_TRIP_BYTES, 0, 0.1);

    /** Room for the descriptors of the agent and of its links. A connection should take none. */
    private static final int AGENT_DESCRIPTORS = 32;

    private final Contenders contenders;
    private final List<Comparison> all = new ArrayList<>();

    private ScaleComparisons(Contenders contenders) {
        this.contenders = contenders;
    }

    static List<Comparison> of(Contenders contenders) {
        ScaleComparisons comparisons = new ScaleComparisons(contenders);
        comparisons.addSelector(5000, 3);
        comparisons.addSelector(10_000, 3.5);
        comparisons.addThreads();
        comparisons.addPaced(Api.SOCKET, "a thread each", contenders.linkedInThisBuild);
        comparisons.addPaced(Api.SELECTOR, "on a Selector", contenders.linked);
        comparisons.addResting(
                "memory", "memory", 10_000, Unit.MEBIBYTES, Footprints.Use::mebibytes, 10_000 * 6 / 1024.0);
        comparisons.addResting("idle", "idle CPU use", 5000, Unit.PERCENT, Footprints.Use::idlePercent, 1);
        comparisons.addResting(
                "descriptors", "descriptors", 1000, Unit.DESCRIPTORS, Footprints.Use::descriptors, AGENT_DESCRIPTORS);
        comparisons.addPorts();
        return comparisons.all;
    }

    /** The figure in the place of the 99th percentile is the worst round trip. */
    static Programs onSelector(Programs programs, int connections) {
        return programs.with("connections=" + connections, "worst").paced(WARM_MILLIS, 400);
    }

    static String selectorWork(int connections) {
        return String.format(Locale.ROOT, "%,d busy connections on a Selector", connections);
    }

    private void addSelector(int connections, double target) {
        all.add(new Comparison(
                "scale-selector-" + connections,
                selectorWork(connections),
                Unit.THOUSANDS_A_SECOND,
                onSelector(contenders.linked, connections).rate(OURS, SELECTOR_WORK),
                new Rival(onSelector(contenders.tcp, connections).rate(TCP, SELECTOR_WORK), target).p99AtMost(1)));
    }

    private void addThreads() {
        addThreads(
                "scale-platform",
                "5,000 blocking connections, a thread each",
                5000,
                1.5,
                contenders.linkedInThisBuild,
                Contenders.PLAIN);
        Contenders.withVirtualThreads().ifPresent(jdk -> {
            Jvm agent = contenders.agentOn(jdk);
            addThreads(
                    "scale-virtual",
                    "2,000 busy virtual threads",
                    2000,
                    2,
                    contenders.onLink(agent.flags(Contenders.VIRTUAL)),
                    Jvm.plain(jdk).flags(Contenders.VIRTUAL));
        });
    }

    private void addThreads(String id, String text, int connections, double target, Programs ours, Jvm plain) {
        Turns.Work work = new Turns.Work(ConcurrentPingPong.class, Programs.ROUND_TRIP_BYTES);
        UnaryOperator<Programs> how = programs ->
                programs.with("connections=" + connections, "soloMillis=10000").paced(WARM_MILLIS / 2, 500);
        all.add(new Comparison(
                id,
                text,
                Unit.THOUSANDS_A_SECOND,
                how.apply(ours).rate(OURS, work),
                new Rival(
                        how.apply(Programs.onTcp(contenders.host, plain, plain)).rate(TCP, work), target)));
    }

    /** Each connection is quiet for most of the time, so this shows what a sleeping thread's wake-up costs. */
    private void addPaced(Api api, String label, Programs ours) {
        // Beside so few requests, the connections' heartbeats on TCP exceed the usual allowance.
        Turns.Work work = new Turns.Work(ScatteredRequests.class, Programs.ROUND_TRIP_BYTES, 0, 0.25);
        UnaryOperator<Programs> how =
                programs -> programs.with("api=" + api, "connections=1000").paced(9000, 250);
        all.add(new Comparison(
                "scale-open-" + api.name().toLowerCase(Locale.ROOT),
                "20,000 requests a second at random moments among 1,000 connections, " + label,
                Unit.MICROSECONDS,
                how.apply(ours).latency(OURS, work),
                new Rival(how.apply(contenders.tcp).latency(TCP, work), 1).cpuAtMost(1)));
    }

    private void addResting(
            String id,
            String what,
            int connections,
            Unit unit,
            ToDoubleFunction<Footprints.Use> figure,
            double target) {
        String work = String.format(Locale.ROOT, "%s of a process with %,d used connections", what, connections);
        addFootprint(
                "scale-rest-" + id, work, unit, contenders.linked, figure, target, "open=" + connections, "rounds=40");
    }

    /** Each port is a route of its own, so this shows what links cost, and not what their streams do. */
    private void addPorts() {
        addFootprint(
                "scale-ports",
                "peak memory of a process with 3,000 connections over 300 ports",
                Unit.MEBIBYTES,
                contenders.linkedInThisBuild,
                Footprints.Use::peakMebibytes,
                128,
                "open=3000",
                "ports=300",
                "rounds=100");
    }

    private void addFootprint(
            String id,
            String work,
            Unit unit,
            Programs ours,
            ToDoubleFunction<Footprints.Use> figure,
            double target,
            String... how) {
        Footprints.Rest rest = Footprints.Rest.MANY_CONNECTIONS;
        all.add(new Comparison(
                        id,
                        work,
                        unit,
                        Footprints.largerEnd(OURS, ours.with(how), rest, figure),
                        new Rival(Footprints.largerEnd(TCP, contenders.tcp.with(how), rest, figure), target))
                .inAtMost(1));
    }
}
