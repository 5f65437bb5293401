package io.rdmasock.core.metrics;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One open connection at one moment.
 *
 * @param linked null while it is on TCP
 * @param moves how often it has moved onto a link
 */
public record ConnectionSnapshot(
        String local,
        String remote,
        @Nullable Carrier linked,
        Traffic onLinks,
        long tcpSent,
        long tcpReceived,
        int moves,
        long pinnedBytes,
        FallbackCause whyOnTcp,
        Backlog backlog) {
    /** Null while it is on TCP. */
    public @Nullable LinkKind link() {
        return linked == null ? null : linked.kind();
    }

    /** The kind of link as users read it, or "tcp". */
    public String carrier() {
        return linked == null ? "tcp" : linked.kind().code();
    }

    public String device() {
        return linked == null ? "" : linked.device();
    }

    public String rail() {
        return linked == null ? "" : linked.rail();
    }

    /** The names are a promise to users. */
    public Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("local", local);
        fields.put("remote", remote);
        fields.put("link", carrier());
        fields.put("device", device());
        fields.put("rail", rail());
        fields.put("sharedLink", linked == null ? 0 : linked.sharedLink());
        onLinks.addFields(fields);
        fields.put("tcpSent", tcpSent);
        fields.put("tcpReceived", tcpReceived);
        fields.put("moves", (long) moves);
        fields.put("pinnedBytes", pinnedBytes);
        backlog.addFields(fields);
        fields.put("reason", linked == null ? whyOnTcp.reason().code() : "");
        fields.put("why", linked == null ? whyOnTcp.describe() : "");
        return fields;
    }
}
