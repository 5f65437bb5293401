package io.rdmasock.core.connection;

import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Log;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Standing;
import io.rdmasock.core.stats.Totals;
import io.rdmasock.core.stats.Traffic;
import io.rdmasock.core.stream.Stream;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What has become of one connection, for the report and the log. Guarded by the connection's lock. */
final class History {
    /** An operator who set up links would not expect these, so each is said once. */
    private static final Set<Reason> SURPRISING = EnumSet.of(
            Reason.NO_ANSWER,
            Reason.NO_ROUTE,
            Reason.WRONG_DEVICE,
            Reason.OTHER_VERSION,
            Reason.WRONG_OWNER,
            Reason.MAX_LINKS,
            Reason.MAX_PINNED,
            Reason.SETUP_FAILED,
            Reason.STALLED,
            Reason.PROTOCOL_ERROR);

    private final InetSocketAddress server;
    private final boolean connector;
    private final Totals totals;
    private Cause whyOnTcp;
    private int moves;
    private boolean ended;

    // What the totals have been told: of all links, of the present one once it is proven, and of TCP.
    private final Traffic onLinks = new Traffic();
    private @Nullable Traffic onThisLink;
    private long tcpSent;
    private long tcpReceived;

    History(InetSocketAddress server, boolean connector, Totals totals) {
        this.server = server;
        this.connector = connector;
        this.totals = totals;
        whyOnTcp = Cause.of(connector ? Reason.NOT_BUSY : Reason.NO_OFFER);
    }

    /** Records why the connection is on TCP for now. */
    void note(Cause why) {
        whyOnTcp = why;
        if (SURPRISING.contains(why.reason())) {
            Log.once(why.reason().code(), Ends.text(server) + " stays on TCP: " + why.describe());
        }
    }

    /** @param carried null if the link's peer never proved itself */
    void linkEnded(LinkKind kind, Cause why, @Nullable Traffic carried) {
        note(why);
        if (carried != null) {
            publish(kind, carried);
            totals.linkEnded(why);
            onThisLink = null;
        }
    }

    /** Brings the totals up to date. */
    void publish(Stream stream, @Nullable Link link) {
        Traffic carried = stream.traffic();
        if (link != null && carried != null) {
            publish(link.kind(), carried);
        }
        totals.tcpCarried(stream.tcpBytesWritten() - tcpSent, stream.tcpBytesRead() - tcpReceived);
        tcpSent = stream.tcpBytesWritten();
        tcpReceived = stream.tcpBytesRead();
    }

    private void publish(LinkKind kind, Traffic carried) {
        if (onThisLink == null) {
            onThisLink = new Traffic();
            if (moves++ == 0) {
                totals.connectionMoved(kind);
            }
        }
        Traffic news = carried.since(onThisLink);
        onThisLink.add(news);
        onLinks.add(news);
        totals.linkCarried(kind, news);
    }

    void end(Stream stream) {
        if (!ended) {
            ended = true;
            publish(stream, null);
            if (moves == 0) {
                totals.connectionStayed(whyOnTcp);
            }
        }
    }

    Standing standing(Ends ends, Stream stream, @Nullable Link link) {
        publish(stream, link);
        Link used = onThisLink == null ? null : link;
        return new Standing(
                Ends.text(connector ? ends.client() : ends.server()),
                Ends.text(connector ? ends.server() : ends.client()),
                used == null ? null : used.kind(),
                used == null ? "" : used.device(),
                onLinks.since(new Traffic()),
                tcpSent,
                tcpReceived,
                moves,
                link == null ? 0 : link.pinnedBytes(),
                whyOnTcp);
    }
}
