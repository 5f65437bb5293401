package io.rdmasock.core.control;

import io.rdmasock.core.connection.Engine;
import io.rdmasock.core.stats.Standing;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What operators are shown of a running agent, by the commands and over JMX. */
public record Overview(Engine engine, String version, String program) {
    /** The totals, and then each open connection. */
    public List<Map<String, Object>> rows() {
        List<Standing> standings = engine.standings();
        List<Map<String, Object>> rows = new ArrayList<>();
        rows.add(summary(standings));
        standings.forEach(standing -> rows.add(standing.fields()));
        return rows;
    }

    public Map<String, Object> summary() {
        return summary(engine.standings());
    }

    /** The names are a promise to users. */
    private Map<String, Object> summary(List<Standing> standings) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("version", version);
        fields.put("program", program);
        fields.put("state", engine.isSwitchedOff() ? "off" : "on");
        fields.put("openConnections", (long) standings.size());
        fields.put(
                "openLinks",
                standings.stream().filter(each -> each.link() != null).count());
        fields.put(
                "pinnedBytes",
                standings.stream().mapToLong(Standing::pinnedBytes).sum());
        engine.totals().addFlatFields(fields);
        return fields;
    }
}
