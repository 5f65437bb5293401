package io.rdmasock.core.metrics;

import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * What holds one connection up.
 *
 * @param queuedBytes what the application has written, and the peer's is not known to have read; without TCP's buffers
 * @param unreadBytes what the agent holds for the application to read
 * @param blockedNanos how long the connection's links have had no room for what it writes
 * @param roundTripNanos how long the peer's agent last took to answer on the present link, or 0
 */
public record Backlog(long queuedBytes, long unreadBytes, long blockedNanos, long roundTripNanos) {
    void addFields(Map<String, Object> fields) {
        fields.put("queuedBytes", queuedBytes);
        fields.put("unreadBytes", unreadBytes);
        fields.put("blockedMicros", TimeUnit.NANOSECONDS.toMicros(blockedNanos));
        fields.put("roundTripMicros", TimeUnit.NANOSECONDS.toMicros(roundTripNanos + 999));
    }
}
