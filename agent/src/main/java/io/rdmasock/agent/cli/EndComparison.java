package io.rdmasock.agent.cli;

import io.rdmasock.core.common.Reason;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The verdicts that follow from the two ends' reports alone. */
record EndComparison(EndReport client, EndReport server) {
    Verdict doctor() {
        List<String> faults = findings(Finding.Level.FAULT);
        List<String> warnings = findings(Finding.Level.WARNING);
        if (!faults.isEmpty()) {
            return new Verdict("doctor", Verdict.Outcome.FAIL, "faults: " + String.join(", ", faults));
        }
        return warnings.isEmpty()
                ? new Verdict("doctor", Verdict.Outcome.PASS, "no fault and no warning at either end")
                : new Verdict("doctor", Verdict.Outcome.WARN, "no fault; warnings: " + String.join(", ", warnings));
    }

    private List<String> findings(Finding.Level level) {
        return Stream.concat(checks(client, level, " at the client"), checks(server, level, " at the server"))
                .distinct()
                .toList();
    }

    private static Stream<String> checks(EndReport end, Finding.Level level, String where) {
        return end.findings().stream().filter(each -> each.level() == level).map(each -> each.check() + where);
    }

    /** Only RoCE takes its path MTU from one end alone. InfiniBand and iWARP agree on it. */
    Verdict mtu() {
        if (mtus(client).isEmpty() || mtus(server).isEmpty()) {
            return new Verdict("mtu", Verdict.Outcome.SKIP, "the link does not run between two RoCE ports");
        }
        String both = describeMtus(client) + " at the client, and " + describeMtus(server) + " at the server";
        return mtus(client).equals(mtus(server))
                ? new Verdict("mtu", Verdict.Outcome.PASS, both)
                : new Verdict(
                        "mtu",
                        Verdict.Outcome.FAIL,
                        "the MTUs differ: " + both + "; give both interfaces and the switches the same MTU");
    }

    private static Set<Integer> mtus(EndReport end) {
        return end.usedRocePorts().stream()
                .map(EndReport.Port::mtu)
                .filter(mtu -> mtu > 0)
                .collect(Collectors.toSet());
    }

    private static String describeMtus(EndReport end) {
        return end.usedRocePorts().stream()
                .map(port -> port.mtu() + " on " + port.name() + " (interface " + port.interfaceMtu() + ")")
                .collect(Collectors.joining(", "));
    }

    /** Adds what the agent can't know, since it sees only its own host. */
    String explain(String whyNoLink) {
        boolean isUnanswered = whyNoLink.contains(Reason.NO_ANSWER.text()) || whyNoLink.contains(Reason.STALLED.text());
        return isUnanswered
                        && !client.usedRocePorts().isEmpty()
                        && !server.usedRocePorts().isEmpty()
                ? whyNoLink + ". TCP passes and both ends have an active RoCE port, so RoCE packets are lost between"
                        + " them: UDP port 4791 may be blocked, or a switch may have a smaller MTU"
                : whyNoLink;
    }
}
