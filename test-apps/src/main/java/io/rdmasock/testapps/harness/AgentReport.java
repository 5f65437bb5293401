package io.rdmasock.testapps.harness;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Set;

/** The JSON file that the agent writes at exit. */
public record AgentReport(JsonObject json) {
    /** Returns the number at a path such as {@code bytes.shm.sent}, or 0 if there is no such field. */
    public long count(String path) {
        JsonElement element = json;
        for (String name : path.split("\\.", -1)) {
            element = element.getAsJsonObject().get(name);
            if (element == null) {
                return 0;
            }
        }
        return element.getAsLong();
    }

    /** The payload that a kind of link, or {@code tcp}, carried in both directions. */
    public long bytes(String link) {
        return count("bytes." + link + ".sent") + count("bytes." + link + ".received");
    }

    /** The fraction of the selected connections' bytes that a kind of link carried. */
    public double share(String link) {
        return bytes(link) / (double) Math.max(1, bytes("shm") + bytes("rdma") + bytes("tcp"));
    }

    public Set<String> reasonsForTcp() {
        return json.getAsJsonObject("stayedOnTcp").keySet();
    }
}
