package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.ConcurrentPingPong;
import io.rdmasock.testapps.apps.OpenLoop;
import io.rdmasock.testapps.apps.SelectorPingPong;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.function.UnaryOperator;

/** Thousands of connections between two JVMs, which share a few links. */
final class ScaleComparisons {
    /** The JIT compiler shares two cores with the programs, and needs most of this. */
    private static final long WARM_MILLIS = 20_000;

    private static final String VIRTUAL = "-Dvirtual=true";
    private static final int RESTING = 10_000;

    private final Contenders contenders;
    private final List<Comparison> all = new ArrayList<>();

    private ScaleComparisons(Contenders contenders) {
        this.contenders = contenders;
    }

    static List<Comparison> of(Contenders contenders) {
        ScaleComparisons comparisons = new ScaleComparisons(contenders);
        comparisons.addSelector(5000);
        comparisons.addSelector(10_000);
        comparisons.addThreads();
        comparisons.addPaced("socket", Api.SOCKET, Api.SOCKET);
        comparisons.addPaced("selector", Api.SOCKET, Api.SELECTOR);
        comparisons.addPaced("selectors", Api.SELECTOR, Api.SELECTOR);
        comparisons.addResting("memory", Unit.MEBIBYTES, Footprints.Use::mebibytes, RESTING * 16 / 1024.0);
        comparisons.addResting("shared memory", Unit.MEBIBYTES, Footprints.Use::sharedMebibytes, 64);
        comparisons.addResting("idle CPU use", Unit.PERCENT, Footprints.Use::idlePercent, 2);
        return comparisons.all;
    }

    /** The figure in the place of the 99th percentile is the worst round trip. */
    private void addSelector(int connections) {
        Turns.Work work = new Turns.Work(SelectorPingPong.class, Programs.ROUND_TRIP_BYTES);
        UnaryOperator<Programs> how =
                programs -> programs.with("connections=" + connections, "worst").paced(WARM_MILLIS, 400);
        all.add(new Comparison(
                "scale-selector-" + connections,
                String.format(Locale.ROOT, "%,d busy connections on a Selector", connections),
                Unit.THOUSANDS_A_SECOND,
                how.apply(contenders.shm).rate(OURS, work),
                new Rival(how.apply(contenders.tcp).rate(TCP, work), 3).p99AtMost(1)));
    }

    private void addThreads() {
        String platform = "5,000 blocking connections, a thread each";
        // While one thread warms them up, readers may sleep so often that their connections rightly go back to TCP.
        Programs byDefault = Programs.onTcp(contenders.host, contenders.agent, contenders.agent);
        addThreads("scale-platform", platform, 5000, 1.5, byDefault, Contenders.PLAIN);
        addThreads(
                "scale-platform-shared",
                platform + ", shared-links true",
                5000,
                1.5,
                linked(sharing()),
                Contenders.PLAIN);
        if (Jdk.newest().hasVirtualThreads()) {
            Jvm agent = Jvm.withAgent(Jdk.newest(), Jvm.EVERYTHING).usingAgentJar(contenders.agent.agentJar());
            addThreads(
                    "scale-virtual",
                    "2,000 busy virtual threads",
                    2000,
                    2,
                    linked(agent.flags(VIRTUAL)),
                    Jvm.plain(Jdk.newest()).flags(VIRTUAL));
        } else {
            System.err.println("virtual threads are left out: TEST_JDKS names no JDK that has them");
        }
    }

    private Jvm sharing() {
        return contenders.agent.flags("-Drdmasock.shared-links=true");
    }

    private Programs linked(Jvm agent) {
        return Programs.linked(contenders.host, contenders.host, agent, "shm");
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

    /** Shows what a sleeping thread's wake-up costs on a shared link. */
    private void addPaced(String id, Api client, Api server) {
        UnaryOperator<Programs> how = programs ->
                programs.with("clientApi=" + client, "api=" + server).paced(9000, 250);
        all.add(new Comparison(
                "scale-open-" + id,
                "20,000 requests a second at random moments on a shared link, " + client + " to " + server,
                Unit.MICROSECONDS,
                how.apply(linked(sharing())).latency(OURS, OpenLoop.class),
                new Rival(how.apply(contenders.tcp).latency(TCP, OpenLoop.class), 1).cpuAtMost(1.25)));
    }

    private void addResting(String what, Unit unit, ToDoubleFunction<Footprints.Use> figure, double target) {
        String[] how = {"open=" + RESTING, "rounds=40"};
        Footprints.Rest rest = Footprints.Rest.MANY_CONNECTIONS;
        all.add(new Comparison(
                        "scale-rest-" + what.split(" ", 2)[0],
                        what + " of a process with 10,000 used connections",
                        unit,
                        Footprints.largerEnd(OURS, contenders.shm.with(how), rest, figure),
                        new Rival(Footprints.largerEnd(TCP, contenders.tcp.with(how), rest, figure), target))
                .inAtMost(1));
    }
}
