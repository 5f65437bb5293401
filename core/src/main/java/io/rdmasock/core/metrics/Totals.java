package io.rdmasock.core.metrics;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts for all connections that the rules selected. Counting allocates nothing. Guarded by itself. */
public final class Totals {
    private final Map<LinkKind, Traffic> traffic = new EnumMap<>(LinkKind.class);
    private final Map<LinkKind, Tally> moved = new EnumMap<>(LinkKind.class);
    private final Map<Reason, Tally> stayed = new EnumMap<>(Reason.class);
    private final Map<Reason, Tally> movedBack = new EnumMap<>(Reason.class);
    private final Map<String, Traffic> byRail = new LinkedHashMap<>();
    private final Map<String, Traffic> byDevice = new LinkedHashMap<>();
    private final Traffic onSharedLinks = new Traffic();
    private long tcpSent;
    private long tcpReceived;

    /** Set before the first link, and read without the lock. */
    public volatile @Nullable MoveObserver observer;

    private static final class Tally {
        long count;

        @Nullable
        FallbackCause latest;
    }

    public Totals() {
        for (LinkKind kind : LinkKind.values()) {
            traffic.put(kind, new Traffic());
            moved.put(kind, new Tally());
        }
        for (Reason reason : Reason.values()) {
            stayed.put(reason, new Tally());
            movedBack.put(reason, new Tally());
        }
    }

    /** Counts a link whose peer had proved itself. */
    public synchronized void linkEnded(FallbackCause why) {
        count(movedBack, why);
    }

    /** Allocates what counting a link's bytes will need. */
    public synchronized void prepareFor(Carrier carrier) {
        addHeading(byRail, carrier.rail());
        addHeading(byDevice, carrier.device());
    }

    private static void addHeading(Map<String, Traffic> headings, String name) {
        if (!name.isEmpty() && !headings.containsKey(name)) {
            headings.put(name, new Traffic());
        }
    }

    /** Adds what a link has carried beyond what was {@code counted} before. */
    public synchronized void linkCarried(Carrier carrier, Traffic carried, Traffic counted) {
        add(traffic.get(carrier.kind()), carried, counted);
        add(carrier.sharedLink() == 0 ? null : onSharedLinks, carried, counted);
        add(byRail.get(carrier.rail()), carried, counted);
        add(byDevice.get(carrier.device()), carried, counted);
    }

    private static void add(@Nullable Traffic total, Traffic carried, Traffic counted) {
        if (total != null) {
            total.add(carried);
            total.subtract(counted);
        }
    }

    /** The bytes that each rail has {@code sent} and {@code received}. */
    public synchronized Map<String, Map<String, Object>> rails() {
        return bothWays(byRail);
    }

    /** The same for each RDMA port. */
    public synchronized Map<String, Map<String, Object>> devices() {
        return bothWays(byDevice);
    }

    private static Map<String, Map<String, Object>> bothWays(Map<String, Traffic> headings) {
        Map<String, Map<String, Object>> all = new LinkedHashMap<>();
        headings.forEach((name, carried) -> all.put(name, bothWays(carried.sent(), carried.received())));
        return all;
    }

    public synchronized long stayedOnTcp(Reason reason) {
        return requireNonNull(stayed.get(reason)).count;
    }

    public synchronized long movedBack(Reason reason) {
        return requireNonNull(movedBack.get(reason)).count;
    }

    public synchronized void connectionMoved(LinkKind kind) {
        requireNonNull(moved.get(kind)).count++;
    }

    public synchronized void connectionStayed(FallbackCause why) {
        count(stayed, why);
    }

    public synchronized void tcpCarried(long sent, long received) {
        tcpSent += sent;
        tcpReceived += received;
    }

    private static void count(Map<Reason, Tally> tallies, FallbackCause why) {
        Tally tally = requireNonNull(tallies.get(why.reason()));
        tally.count++;
        tally.latest = why;
    }

    /** The fields of the report, in order. Their names are a promise to users. */
    synchronized Map<String, Object> fields() {
        Map<String, Object> connections = new LinkedHashMap<>();
        Map<String, Object> bytes = new LinkedHashMap<>();
        for (LinkKind kind : LinkKind.values()) {
            connections.put(kind.code(), requireNonNull(moved.get(kind)).count);
            bytes.put(kind.code(), fields(requireNonNull(traffic.get(kind))));
        }
        connections.put("tcp", sum(stayed));
        bytes.put("tcp", bothWays(tcpSent, tcpReceived));
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("connections", connections);
        fields.put("bytes", bytes);
        fields.put("rails", rails());
        fields.put("sharedLinks", bothWays(onSharedLinks.sent(), onSharedLinks.received()));
        fields.put("zeroCopy", zeroCopyFields(requireNonNull(traffic.get(LinkKind.RDMA))));
        fields.put("stayedOnTcp", fields(stayed));
        fields.put("movedBack", fields(movedBack));
        fields.put("internalErrors", InternalErrors.count());
        fields.put("lostLogLines", Log.lostLines());
        return fields;
    }

    /** Adds the totals without nesting, for the commands and JMX. These names are a promise too. */
    public synchronized void addFlatFields(Map<String, Object> fields) {
        Traffic onLinks = new Traffic();
        traffic.forEach((kind, carried) -> {
            onLinks.add(carried);
            fields.put(kind.code() + "Connections", requireNonNull(moved.get(kind)).count);
            fields.put(kind.code() + "Sent", carried.sent());
            fields.put(kind.code() + "Received", carried.received());
        });
        fields.put("tcpConnections", sum(stayed));
        fields.put("tcpSent", tcpSent);
        fields.put("tcpReceived", tcpReceived);
        onLinks.addFields(fields);
        fields.put("sharedSent", onSharedLinks.sent());
        fields.put("sharedReceived", onSharedLinks.received());
        fields.put("movedBack", sum(movedBack));
        fields.put("internalErrors", InternalErrors.count());
        fields.put("lostLogLines", Log.lostLines());
    }

    private static long sum(Map<Reason, Tally> tallies) {
        long sum = 0;
        for (Tally tally : tallies.values()) {
            sum += tally.count;
        }
        return sum;
    }

    private static Map<String, Object> fields(Traffic carried) {
        Map<String, Object> fields = bothWays(carried.sent(), carried.received());
        fields.put("eager", bothWays(carried.eagerSent, carried.eagerReceived));
        fields.put("rendezvous", bothWays(carried.rendezvousSent, carried.rendezvousReceived));
        return fields;
    }

    private static Map<String, Object> zeroCopyFields(Traffic carried) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("sent", carried.zeroCopySent);
        fields.put("registrations", carried.zeroCopyRegistrations);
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
            FallbackCause latest = tally.latest;
            if (latest != null) {
                Map<String, Object> fields = new LinkedHashMap<>();
                fields.put("count", tally.count);
                fields.put("latest", latest.describe());
                byReason.put(latest.reason().code(), fields);
            }
        }
        return byReason;
    }
}
