package io.rdmasock.core.stats;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** What has become of the connections that the rules selected. Guarded by itself. */
public final class Totals {
    private final Map<LinkKind, Traffic> traffic = new EnumMap<>(LinkKind.class);
    private final Map<LinkKind, Long> moved = new EnumMap<>(LinkKind.class);
    private final Map<Reason, Tally> stayed = new EnumMap<>(Reason.class);
    private final Map<Reason, Tally> movedBack = new EnumMap<>(Reason.class);
    private long tcpSent;
    private long tcpReceived;

    private record Tally(long count, Cause latest) {}

    public Totals() {
        for (LinkKind kind : LinkKind.values()) {
            traffic.put(kind, new Traffic());
            moved.put(kind, 0L);
        }
    }

    /** Counts a link whose peer had proved itself. */
    public synchronized void linkEnded(Cause why) {
        count(movedBack, why);
    }

    public synchronized void linkCarried(LinkKind kind, Traffic news) {
        requireNonNull(traffic.get(kind)).add(news);
    }

    public synchronized void connectionMoved(LinkKind kind) {
        moved.put(kind, moved.getOrDefault(kind, 0L) + 1);
    }

    public synchronized void connectionStayed(Cause why) {
        count(stayed, why);
    }

    public synchronized void tcpCarried(long sent, long received) {
        tcpSent += sent;
        tcpReceived += received;
    }

    private static void count(Map<Reason, Tally> tallies, Cause why) {
        Tally before = tallies.get(why.reason());
        tallies.put(why.reason(), new Tally(before == null ? 1 : before.count() + 1, why));
    }

    /** The fields of the report, in order. Their names are a promise to users. */
    synchronized Map<String, Object> fields() {
        Map<String, Object> connections = new LinkedHashMap<>();
        Map<String, Object> bytes = new LinkedHashMap<>();
        for (LinkKind kind : LinkKind.values()) {
            connections.put(kind.code(), moved.getOrDefault(kind, 0L));
            bytes.put(kind.code(), fields(requireNonNull(traffic.get(kind))));
        }
        connections.put("tcp", sum(stayed));
        bytes.put("tcp", bothWays(tcpSent, tcpReceived));
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("connections", connections);
        fields.put("bytes", bytes);
        fields.put("stayedOnTcp", fields(stayed));
        fields.put("movedBack", fields(movedBack));
        return fields;
    }

    /** The same with no nesting, for the commands and JMX. These names are a promise too. */
    public synchronized void addFlatFields(Map<String, Object> fields) {
        Traffic onLinks = new Traffic();
        traffic.forEach((kind, carried) -> {
            onLinks.add(carried);
            fields.put(kind.code() + "Connections", moved.getOrDefault(kind, 0L));
            fields.put(kind.code() + "Sent", carried.sent());
            fields.put(kind.code() + "Received", carried.received());
        });
        fields.put("tcpConnections", sum(stayed));
        fields.put("tcpSent", tcpSent);
        fields.put("tcpReceived", tcpReceived);
        onLinks.addFields(fields);
        fields.put("movedBack", sum(movedBack));
    }

    private static long sum(Map<Reason, Tally> tallies) {
        long sum = 0;
        for (Tally tally : tallies.values()) {
            sum += tally.count();
        }
        return sum;
    }

    private static Map<String, Object> fields(Traffic carried) {
        Map<String, Object> fields = bothWays(carried.sent(), carried.received());
        fields.put("eager", bothWays(carried.eagerSent, carried.eagerReceived));
        fields.put("rendezvous", bothWays(carried.rendezvousSent, carried.rendezvousReceived));
        return fields;
    }

    private static Map<String, Object> bothWays(long sent, long received) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("sent", sent);
        fields.put("received", received);
        return fields;
    }

    private static Map<String, Object> fields(Map<Reason, Tally> tallies) {
        Map<String, Object> byReason = new LinkedHashMap<>();
        for (Tally tally : tallies.values()) {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("count", tally.count());
            fields.put("latest", tally.latest().describe());
            byReason.put(tally.latest().reason().code(), fields);
        }
        return byReason;
    }
}
