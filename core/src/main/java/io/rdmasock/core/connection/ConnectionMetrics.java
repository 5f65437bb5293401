package io.rdmasock.core.connection;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.metrics.Carrier;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.metrics.MoveObserver;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wire.AddressPair;
import java.util.EnumSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Counts what one connection carried, and why it is on TCP. Only {@link #snapshot} needs the heap. Guarded by the
 * connection's lock.
 */
final class ConnectionMetrics {
    /** An operator who set up links would not expect these, so each is said once. */
    private static final Set<Reason> SURPRISING = EnumSet.of(
            Reason.NO_ANSWER,
            Reason.NO_DISCOVERY,
            Reason.NO_ROUTE,
            Reason.WRONG_DEVICE,
            Reason.PATH_MTU,
            Reason.IWARP,
            Reason.OTHER_VERSION,
            Reason.WRONG_OWNER,
            Reason.OTHER_STREAM,
            Reason.UNMAPPED_OWNER,
            Reason.MAX_LINKS,
            Reason.MAX_PINNED,
            Reason.MAX_QUEUED,
            Reason.SETUP_FAILED,
            Reason.STALLED,
            Reason.PROTOCOL_ERROR);

    private final ConnectionAddresses addresses;
    private final Totals totals;
    private final ConnectionListener listener;
    private FallbackCause whyOnTcp;
    private int moves;
    private boolean ended;

    /** Null before the first link. */
    private @Nullable Carrier carrier;

    /** Whether the present link is proven, and counted among the moves. */
    private boolean isLinkCounted;

    private boolean hasLeft;

    // What the totals have been told so far.
    private final Traffic onLinks = new Traffic();
    private final Traffic onThisLink = new Traffic();
    private long tcpSent;
    private long tcpReceived;

    ConnectionMetrics(ConnectionAddresses addresses, Totals totals, ConnectionListener listener) {
        this.listener = listener;
        this.addresses = addresses;
        this.totals = totals;
        whyOnTcp = FallbackCause.of(addresses.isConnector ? Reason.NOT_BUSY : Reason.NO_OFFER);
    }

    String serverText() {
        return AddressPair.text(addresses.server);
    }

    /** Records why the connection is on TCP for now. */
    void note(FallbackCause why) {
        whyOnTcp = why;
        if (SURPRISING.contains(why.reason())) {
            try {
                Log.once(why.reason().code(), serverText() + " stays on TCP: " + why.describe());
            } catch (OutOfMemoryError noRoomForText) {
                // The totals have the reason all the same, and the stream must go on.
            }
        }
    }

    /** Allocates what counting this link's bytes will need. */
    void prepareFor(LinkStream stream) {
        Link link = stream.link;
        Channel channel = link.channel;
        long shared = link.terms.isShared() ? link.number : 0;
        carrier = new Carrier(channel.kind(), channel.info().device(), channel.rail(), shared);
        totals.prepareFor(carrier);
        addresses.pair();
    }

    /** Counts a move as soon as the link is proven. */
    void follow(StreamProtocol stream) {
        if (!isLinkCounted && stream.isProven()) {
            countMove();
        }
        FallbackCause leaving = stream.leaving();
        if (leaving != null) {
            left(leaving, stream.traffic());
        }
    }

    private void countMove() {
        isLinkCounted = true;
        if (moves++ == 0) {
            totals.connectionMoved(requireNonNull(carrier).kind());
        }
        report(null, 0);
    }

    private void report(@Nullable FallbackCause whyBack, long bytes) {
        MoveObserver observer = totals.observer;
        try {
            if (observer != null && observer.isListening()) {
                observer.moved(new MoveObserver.Move(local(), remote(), requireNonNull(carrier), whyBack, bytes));
            }
        } catch (OutOfMemoryError noRoomForEvent) {
            // The totals have the move all the same, and the stream must go on.
        }
    }

    private String local() {
        return AddressPair.text(addresses.isConnector ? addresses.pair().client() : addresses.server);
    }

    private String remote() {
        return AddressPair.text(
                addresses.isConnector ? addresses.server : addresses.pair().client());
    }

    /** @param carried null if the link's peer never proved itself */
    void linkEnded(FallbackCause why, @Nullable Traffic carried) {
        left(why, carried);
        if (carried != null) {
            publish(carried);
            onThisLink.clear();
        }
        isLinkCounted = false;
        hasLeft = false;
    }

    /** A stream counts as moved back once this end has left, although a paused peer may be slow to follow. */
    private void left(FallbackCause why, @Nullable Traffic carried) {
        if (hasLeft) {
            return;
        }
        note(why);
        if (carried != null) {
            publish(carried);
            totals.linkEnded(why);
            report(why, carried.total());
        }
        hasLeft = true;
    }

    /** Brings the totals up to date. */
    private void publish(StreamProtocol stream) {
        Traffic carried = stream.traffic();
        if (carried != null) {
            publish(carried);
        }
        totals.tcpCarried(stream.tcpBytesWritten() - tcpSent, stream.tcpBytesRead() - tcpReceived);
        tcpSent = stream.tcpBytesWritten();
        tcpReceived = stream.tcpBytesRead();
    }

    private void publish(Traffic carried) {
        if (!isLinkCounted) {
            countMove();
        }
        totals.linkCarried(requireNonNull(carrier), carried, onThisLink);
        onLinks.subtract(onThisLink);
        onLinks.add(carried);
        onThisLink.set(carried);
    }

    /** A connection that waits for its first link is not too quiet for one. */
    private FallbackCause whyOnTcp(@Nullable LinkStream link) {
        boolean isUndecided = whyOnTcp.reason() == Reason.NOT_BUSY || whyOnTcp.reason() == Reason.NO_OFFER;
        return isUndecided && (link != null || listener.isOffering()) ? FallbackCause.of(Reason.STARTING) : whyOnTcp;
    }

    void end(StreamProtocol stream) {
        if (!ended) {
            ended = true;
            publish(stream);
            if (moves == 0) {
                totals.connectionStayed(whyOnTcp(null));
            }
        }
    }

    ConnectionSnapshot snapshot(StreamProtocol stream, @Nullable LinkStream link) {
        publish(stream);
        Traffic carried = new Traffic();
        carried.set(onLinks);
        return new ConnectionSnapshot(
                local(),
                remote(),
                isLinkCounted && !hasLeft ? carrier : null,
                carried,
                tcpSent,
                tcpReceived,
                moves,
                link == null || link.link.terms.isShared()
                        ? 0
                        : link.link.channel.info().pinnedBytes(),
                whyOnTcp(link),
                stream.backlog());
    }
}
