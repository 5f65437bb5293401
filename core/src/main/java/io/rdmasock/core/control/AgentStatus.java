package io.rdmasock.core.control;

import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What operators are shown of a running agent, by the commands and over JMX. */
public record AgentStatus(Engine engine, String version, String program) {
    /** The totals, and then each open connection. */
    public List<Map<String, Object>> rows() {
        List<ConnectionSnapshot> snapshots = engine.snapshots();
        List<Map<String, Object>> rows = new ArrayList<>();
        rows.add(summary(snapshots));
        snapshots.forEach(snapshot -> rows.add(snapshot.fields()));
        return rows;
    }

    public Map<String, Object> summary() {
        return summary(engine.snapshots());
    }

    /** The names are a promise to users. */
    private Map<String, Object> summary(List<ConnectionSnapshot> snapshots) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("version", version);
        fields.put("program", program);
        fields.put("state", engine.isSwitchedOff() ? "off" : "on");
        fields.put("openConnections", (long) snapshots.size());
        fields.put(
                "openLinks",
                snapshots.stream().filter(each -> each.link() != null).count());
        fields.put(
                "pinnedBytes",
                snapshots.stream().mapToLong(ConnectionSnapshot::pinnedBytes).sum());
        fields.put("queuedBytes", engine.queuedBytes());
        engine.totals().addFlatFields(fields);
        return fields;
    }
}
