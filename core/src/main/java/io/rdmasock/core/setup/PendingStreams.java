package io.rdmasock.core.setup;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Offer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Streams whose connections the application has not accepted yet. Its own lock guards it and those streams. */
final class PendingStreams {
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final LinkManager links;
    private final Reactor reactor;
    private final Map<AddressPair, Entry> byAddresses = new HashMap<>();

    private volatile boolean isEmpty = true;

    /** A stream that waits, and its join. */
    final class Entry {
        final LinkStream stream;
        final Offer offer;

        private final Timer timeout = new Timer(() -> giveUp(this));

        private Entry(LinkStream stream, Offer offer) {
            this.stream = stream;
            this.offer = offer;
        }
    }

    PendingStreams(LinkManager links) {
        this.links = links;
        reactor = links.reactor;
    }

    /** Needs no lock. */
    boolean isEmpty() {
        return isEmpty;
    }

    synchronized boolean contains(AddressPair addresses) {
        return byAddresses.containsKey(addresses);
    }

    /**
     * Answers a join. Returns its connection if the application has accepted that, and otherwise takes the stream over.
     * If this throws, the stream is still the caller's.
     *
     * <p>A connector that hears "not accepted" writes on TCP until READY. So an accept that comes after the look must
     * find the stream, and send READY before its application can reply, however long this thread is kept off its core.
     */
    synchronized @Nullable Connection answer(LinkStream stream, Offer offer, Map<AddressPair, Connection> accepted) {
        // An accept adds its connection and then reads this flag. If the look below misses it, it waits for this lock.
        isEmpty = false;
        try {
            Connection connection = accepted.get(offer.addresses());
            stream.sendControl(FrameType.JOINED, connection == null ? 0 : 1);
            if (connection == null) {
                keep(stream, offer);
            }
            return connection;
        } finally {
            isEmpty = byAddresses.isEmpty();
        }
    }

    /** Keeps the stream, or closes it. Before READY, a connector has news only if it has given the stream up. */
    private void keep(LinkStream stream, Offer offer) {
        try {
            Entry entry = new Entry(stream, offer);
            byAddresses.put(offer.addresses(), entry);
            reactor.schedule(entry.timeout, Clock.now() + TIMEOUT_NANOS);
            Runnable check = () -> {
                if (stream.mayHaveNews(0) || stream.link.failure() != null) {
                    reactor.schedule(entry.timeout, 0);
                }
            };
            stream.onNews(check);
            // This finds out that the JOIN was the only control frame so far.
            if (stream.takeControl(new ControlFrame()) || stream.failure() != null) {
                giveUp(entry);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
            claim(offer.addresses());
            links.giveUp(stream, Reason.INTERNAL_ERROR);
        }
    }

    /** Removes the stream that waits for this connection, and returns it. */
    synchronized @Nullable Entry claim(AddressPair addresses) {
        Entry entry = byAddresses.get(addresses);
        if (entry != null) {
            reactor.cancel(entry.timeout);
            byAddresses.remove(addresses);
            isEmpty = byAddresses.isEmpty();
        }
        return entry;
    }

    private synchronized void giveUp(Entry entry) {
        if (entry.equals(byAddresses.get(entry.offer.addresses()))) {
            claim(entry.offer.addresses());
            links.giveUp(entry.stream, Reason.UNKNOWN_CONNECTION);
        }
    }
}
