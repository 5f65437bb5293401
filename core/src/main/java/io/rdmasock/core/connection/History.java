package io.rdmasock.core.connection;

import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Log;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Totals;
import io.rdmasock.core.stats.Traffic;
import io.rdmasock.core.stream.Stream;
import java.net.Inet6Address;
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

    private final Ends ends;
    private final Totals totals;
    private Cause whyOnTcp;
    private boolean moved;
    private boolean ended;

    History(Ends ends, boolean connector, Totals totals) {
        this.ends = ends;
        this.totals = totals;
        whyOnTcp = Cause.of(connector ? Reason.NOT_BUSY : Reason.NO_OFFER);
    }

    static String text(InetSocketAddress end) {
        String host = end.getAddress().getHostAddress();
        return (end.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + end.getPort();
    }

    /** Records why the connection is on TCP for now. */
    void note(Cause why) {
        whyOnTcp = why;
        if (SURPRISING.contains(why.reason())) {
            Log.once(why.reason().code(), text(ends.server()) + " stays on TCP: " + why.describe());
        }
    }

    /** @param carried null if the link's peer never proved itself */
    void linkEnded(LinkKind kind, Cause why, @Nullable Traffic carried) {
        note(why);
        if (carried != null) {
            totals.linkEnded(kind, carried, why);
            if (!moved) {
                moved = true;
                totals.connectionMoved(kind);
            }
        }
    }

    void end(Stream stream) {
        if (!ended) {
            ended = true;
            totals.tcpCarried(stream.tcpBytesWritten(), stream.tcpBytesRead());
            if (!moved) {
                totals.connectionStayed(whyOnTcp);
            }
        }
    }
}
