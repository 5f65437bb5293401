package io.rdmasock.core.control;

import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.metrics.Usage;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** An agent's figures as Prometheus's samples. Their names and labels are a promise to users. */
public final class Metrics {
    private static final String PREFIX = "rdmasock_";
    private static final String COUNTER_SUFFIX = "_total";
    private static final List<String> LINKS = List.of("shm", "rdma", "tcp");

    private final List<Map<String, Object>> samples = new ArrayList<>();

    private Metrics() {}

    /** Each sample is a row, so that a command can merge those of several agents. */
    public static List<Map<String, Object>> of(AgentStatus status) {
        Engine engine = status.engine();
        List<ConnectionSnapshot> open = engine.snapshots();
        Map<String, Object> summary = status.summary(open);
        Metrics metrics = new Metrics();
        String labels = label("version", status.version()) + label("program", status.program());
        metrics.add("info", "The agent's release, and the program that it runs in.", labels, 1);
        metrics.add(
                "on",
                "0 after the command off or once the agent has given up, and otherwise 1.",
                "",
                "on".equals(summary.get("state")) ? 1 : 0);
        metrics.addConnections(open, summary);
        metrics.addBytes(engine.totals(), summary);
        metrics.addReasons(engine.totals(), open);
        metrics.addLimits(engine);
        BigDecimal spin = BigDecimal.valueOf(engine.spinNanos(), 9);
        metrics.add("spin_seconds_total", "CPU time of threads that polled for a link.", "", spin.toPlainString());
        metrics.add("internal_errors_total", "Unexpected errors in the agent.", "", InternalErrors.count());
        return metrics.samples;
    }

    private void addConnections(List<ConnectionSnapshot> open, Map<String, Object> summary) {
        for (String link : LINKS) {
            long count =
                    open.stream().filter(each -> each.carrier().equals(link)).count();
            add("open_connections", "Selected connections, by what carries them now.", label("link", link), count);
        }
        for (LinkKind kind : LinkKind.values()) {
            Object count = summary.getOrDefault(kind.code() + "Connections", 0L);
            add("moved_connections_total", "Connections that have moved.", label("link", kind.code()), count);
        }
    }

    private void addBytes(Totals totals, Map<String, Object> summary) {
        for (String way : List.of("Sent", "Received")) {
            String word = way.equals("Sent") ? "sent" : "received";
            for (String link : LINKS) {
                Object bytes = summary.getOrDefault(link + way, 0L);
                add(word + "_bytes_total", "Bytes " + word + " on selected connections.", label("link", link), bytes);
            }
            totals.devices()
                    .forEach((device, bytes) -> add(
                            "device_" + word + "_bytes_total",
                            "Payload " + word + " by an RDMA port.",
                            label("device", device),
                            bytes.getOrDefault(word, 0L)));
        }
    }

    /** Every reason has a sample from the start, so that a first case shows as an increase. */
    private void addReasons(Totals totals, List<ConnectionSnapshot> open) {
        for (Reason reason : Reason.values()) {
            String labels = label("reason", reason.code());
            long onTcp = open.stream()
                    .filter(each -> each.link() == null && each.whyOnTcp().reason() == reason)
                    .count();
            add("open_tcp_connections", "Selected connections that are on TCP now.", labels, onTcp);
            add("stayed_on_tcp_total", "Connections that ended without moving.", labels, totals.stayedOnTcp(reason));
            add("moved_back_total", "Links that have ended.", labels, totals.movedBack(reason));
        }
    }

    private void addLimits(Engine engine) {
        for (Usage usage : engine.memoryUsage()) {
            add("memory_bytes", "Memory that the agent holds.", label("use", usage.name()), usage.used());
            add("memory_limit_bytes", "The limit on that memory.", label("use", usage.name()), usage.limit());
        }
        for (Usage usage : engine.linkUsage()) {
            add("links", "Open links.", label("use", usage.name()), usage.used());
            add("links_limit", "The limit on those links.", label("use", usage.name()), usage.limit());
        }
    }

    private static String label(String name, String value) {
        return "," + name + "=\"" + Log.printable(value).replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private void add(String name, String help, String labels, Object value) {
        samples.add(Map.of("name", PREFIX + name, "help", help, "labels", labels, "value", value.toString()));
    }

    /** Writes the samples of some agents, by their process ids, in Prometheus's text format. */
    public static String text(Map<Long, List<Map<String, Object>>> byPid) {
        Map<String, StringBuilder> families = new LinkedHashMap<>();
        byPid.forEach((pid, samples) -> {
            for (Map<String, Object> sample : samples) {
                String name = String.valueOf(sample.get("name"));
                String type = name.endsWith(COUNTER_SUFFIX) ? "counter" : "gauge";
                String head = "# HELP " + name + " " + sample.get("help") + "\n# TYPE " + name + " " + type + "\n";
                families.computeIfAbsent(name, unused -> new StringBuilder(head))
                        .append(name + "{pid=\"" + pid + '"' + sample.get("labels") + "} " + sample.get("value")
                                + "\n");
            }
        });
        return String.join("", families.values());
    }
}
