package io.rdmasock.core.metrics;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One open connection at one moment.
 *
 * @param link null while it is on TCP
 * @param device empty unless the link is RDMA
 * @param rail empty unless the link is on one of a rule's rails
 * @param sharedLink the number of the shared link that carries it, or 0
 * @param moves how often it has moved onto a link
 */
public record ConnectionSnapshot(
        String local,
        String remote,
        @Nullable LinkKind link,
        String device,
        String rail,
        long sharedLink,
        Traffic onLinks,
        long tcpSent,
        long tcpReceived,
        int moves,
        long pinnedBytes,
        FallbackCause whyOnTcp) {

    /** The names are a promise to users. */
    public Map<String, Object> fields() {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("local", local);
        fields.put("remote", remote);
        fields.put("link", link == null ? "tcp" : link.code());
        fields.put("device", device);
        fields.put("rail", rail);
        fields.put("sharedLink", sharedLink);
        onLinks.addFields(fields);
        fields.put("tcpSent", tcpSent);
        fields.put("tcpReceived", tcpReceived);
        fields.put("moves", (long) moves);
        fields.put("pinnedBytes", pinnedBytes);
        fields.put("reason", link == null ? whyOnTcp.reason().code() : "");
        fields.put("why", link == null ? whyOnTcp.describe() : "");
        return fields;
    }
}
