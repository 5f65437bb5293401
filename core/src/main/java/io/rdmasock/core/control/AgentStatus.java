package io.rdmasock.core.control;

import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** What operators are shown of a running agent, by the commands and over JMX. */
public record AgentStatus(Engine engine, String version, String program) {
    /** The field of a row that names the list to which it belongs. */
    public static final String LIST = "list";

    public static final String GAVE_UP = "gaveUp";
    public static final String RAILS = "rails";
    public static final String CONNECTIONS = "connections";

    /** The totals, each rail and each open connection. It waits for round trips, so it is not for the reactor. */
    public List<Map<String, Object>> rows() {
        engine.timeRoundTrips();
        return rowsAtOnce();
    }

    /** With the round trips that were timed last. */
    List<Map<String, Object>> rowsAtOnce() {
        List<ConnectionSnapshot> snapshots = engine.snapshots();
        List<Map<String, Object>> rows = new ArrayList<>(List.of(summary(snapshots)));
        engine.totals().rails().forEach((rail, bytes) -> {
            Map<String, Object> fields = new LinkedHashMap<>(Map.of("rail", rail));
            fields.put(
                    "openLinks",
                    snapshots.stream().filter(each -> each.rail().equals(rail)).count());
            fields.put("sent", bytes.getOrDefault("sent", 0L));
            fields.put("received", bytes.getOrDefault("received", 0L));
            rows.add(row(RAILS, fields));
        });
        snapshots.forEach(snapshot -> rows.add(row(CONNECTIONS, snapshot.fields())));
        return rows;
    }

    private static Map<String, Object> row(String list, Map<String, Object> fields) {
        Map<String, Object> row = new LinkedHashMap<>(fields);
        row.put(LIST, list);
        return row;
    }

    public Map<String, Object> summary() {
        return summary(engine.snapshots());
    }

    /** The names are a promise to users. */
    Map<String, Object> summary(List<ConnectionSnapshot> snapshots) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("version", version);
        fields.put("program", program);
        fields.put("state", engine.isSwitchedOff() || GiveUp.cause() != null ? "off" : "on");
        fields.put(GAVE_UP, GiveUp.line());
        fields.put("openConnections", (long) snapshots.size());
        fields.put(
                "openLinks",
                snapshots.stream().filter(each -> each.link() != null).count());
        List<LinkInfo> shared = engine.sharedLinks();
        fields.put("openSharedLinks", (long) shared.size());
        fields.put(
                "pinnedBytes",
                snapshots.stream().mapToLong(ConnectionSnapshot::pinnedBytes).sum()
                        + shared.stream().mapToLong(LinkInfo::pinnedBytes).sum());
        fields.put("queuedBytes", engine.queuedBytes());
        fields.put("spinMicros", TimeUnit.NANOSECONDS.toMicros(engine.spinNanos()));
        engine.totals().addFlatFields(fields);
        return fields;
    }
}
