package io.rdmasock.testapps.bench;

import static io.rdmasock.testapps.bench.Contenders.OURS;
import static io.rdmasock.testapps.bench.Contenders.TCP;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.ConcurrentPingPong;
import io.rdmasock.testapps.harness.Jvm;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** Threads that sleep for every message, as those of most real programs do. With spin=0, these show a wake-up's cost. */
final class SleepingComparisons {
    /** The JIT compiler has to share the programs' cores. */
    private static final long WARM_MILLIS = 9000;

    /** Runs a command on the first core that it may use. Core 0 need not be one of those. */
    private static final String[] ON_ONE_CORE = {
        "bash", "-c", "exec taskset -c $(grep -oP 'Cpus_allowed_list:\\s*\\K\\d+' /proc/self/status) \"$@\"", "-"
    };

    private final Contenders contenders;
    private final Jvm agent;

    private SleepingComparisons(Contenders contenders) {
        this.contenders = contenders;
        agent = contenders.agent.flags("-Drdmasock.spin=0");
    }

    static List<Comparison> of(Contenders contenders) {
        SleepingComparisons comparisons = new SleepingComparisons(contenders);
        return List.of(
                comparisons.onOneCore(Api.SOCKET, "Socket", 0.5),
                comparisons.onOneCore(Api.SELECTOR, "Selector", 0.55),
                comparisons.crowd());
    }

    private Comparison onOneCore(Api api, String label, double target) {
        UnaryOperator<Programs> how =
                programs -> programs.with("api=" + api, "size=256").paced(WARM_MILLIS, 100);
        Jvm plain = Contenders.PLAIN.under(ON_ONE_CORE);
        return new Comparison(
                "spin0-" + label.toLowerCase(Locale.ROOT),
                "256 B round trip on one core with spin=0, " + label,
                Unit.MICROSECONDS,
                how.apply(contenders.onLink(agent.under(ON_ONE_CORE))).latency(OURS),
                new Rival(
                        how.apply(Programs.onTcp(contenders.host, plain, plain)).latency(TCP), target));
    }

    private Comparison crowd() {
        Turns.Work work = new Turns.Work(ConcurrentPingPong.class, Programs.ROUND_TRIP_BYTES);
        UnaryOperator<Programs> how = programs -> programs.with("api=SELECTOR", "connections=64", "soloMillis=5000")
                .paced(WARM_MILLIS, 200);
        return new Comparison(
                "spin0-crowd",
                "round trips with spin=0, 64 connections with a Selector and a thread each",
                Unit.THOUSANDS_A_SECOND,
                how.apply(contenders.onLink(agent)).rate(OURS, work),
                new Rival(how.apply(contenders.tcp).rate(TCP, work), 1.5));
    }
}
