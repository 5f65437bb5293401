package io.rdmasock.testapps.harness;

import com.google.gson.JsonObject;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The software RDMA device's counts, by the names that {@code softnic stat} prints. */
public record DeviceCounts(Map<String, Long> byName) {
    /** Adds up lines of {@code softnic stat}. */
    static DeviceCounts sum(Stream<JsonObject> rows) {
        Map<String, Long> sums = new TreeMap<>();
        rows.forEach(row -> row.asMap().forEach((name, count) -> sums.merge(name, count.getAsLong(), Long::sum)));
        sums.remove("pid");
        sums.remove("device");
        return new DeviceCounts(sums);
    }

    /** Throws for a name that the device does not count, unless no program has used the device. */
    public long count(String name) {
        Long count = byName.get(name);
        if (count == null && !byName.isEmpty()) {
            throw new IllegalArgumentException(name + " is not one of " + byName.keySet());
        }
        return count == null ? 0 : count;
    }

    public long sendBytes() {
        return count("send_bytes");
    }

    public long writeBytes() {
        return count("write_bytes");
    }

    /** The bytes of SENDs and RDMA_WRITEs together. */
    public long bytes() {
        return sendBytes() + writeBytes();
    }

    public DeviceCounts since(DeviceCounts before) {
        Map<String, Long> changes = new TreeMap<>(byName);
        changes.replaceAll((name, count) -> count - before.count(name));
        return new DeviceCounts(changes);
    }
}
