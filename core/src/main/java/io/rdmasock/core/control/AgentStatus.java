package io.rdmasock.core.control;

import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.TimeUnit;

/** What operators are shown of a running agent, by the commands and over JMX. */
public record AgentStatus(Engine engine, String version, String program) {
    /** The totals, and then each open connection. It waits for round trips, so it is not for the reactor. */
    public List<Map<String, Object>> rows() {
        engine.timeRoundTrips();
        List<ConnectionSnapshot> snapshots = engine.snapshots();
        List<Map<String, Object>> rows = new ArrayList<>();
        Map<String, Object> summary = summary(snapshots);
        // One field and not rows of their own, which the commands of release 0.1.0 would show as connections.
        summary.put("rails", describeRails(snapshots));
        rows.add(summary);
        snapshots.forEach(snapshot -> rows.add(snapshot.fields()));
        return rows;
    }

    /** For each rail: its name, open links, bytes sent and bytes received, with commas between. */
    private String describeRails(List<ConnectionSnapshot> snapshots) {
        StringJoiner text = new StringJoiner(" ");
        engine.totals().rails().forEach((rail, bytes) -> {
            long links =
                    snapshots.stream().filter(each -> each.rail().equals(rail)).count();
            text.add(rail + "," + links + "," + bytes.get("sent") + "," + bytes.get("received"));
        });
        return text.toString();
    }

    public Map<String, Object> summary() {
        return summary(engine.snapshots());
    }

    /** The names are a promise to users. */
    Map<String, Object> summary(List<ConnectionSnapshot> snapshots) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("version", version);
        fields.put("program", program);
        fields.put("state", engine.isSwitchedOff() ? "off" : "on");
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
