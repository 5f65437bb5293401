package io.rdmasock.core.link;

import io.rdmasock.core.common.FallbackCause;
import java.util.Arrays;
import java.util.BitSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Carries the streams of many connections between two processes. It never blocks on the peer and has no thread.
 *
 * <p>The connector gives each stream a number, which is free again once both ends have closed the stream. So nothing of
 * one connection can reach the next. The link's monitor guards the table, and is taken after a connection's lock.
 * Streams are added only on the reactor, and nothing else allocates.
 */
public abstract class Link {
    public static final int MAX_STREAMS = 1024;

    private static final AtomicLong NUMBERS = new AtomicLong();

    public final Channel channel;
    public final LinkTerms terms;
    public final LinkWaits waits;

    /** Tells the links of a process apart, for operators. */
    public final long number = NUMBERS.incrementAndGet();

    /** The unanswered cuts of all streams. Threads that race may pass the limit a little. */
    public final AtomicInteger cutsUnderWay = new AtomicInteger();

    /** How many numbers there are. */
    protected final int capacity;

    private final BitSet taken;

    // Written under the monitor, and also read without it.
    private volatile @Nullable LinkStream[] streams = new LinkStream[1];
    private volatile int openStreams;
    private volatile @Nullable FallbackCause failure;

    protected Link(Channel channel, LinkTerms terms, LinkWaits waits, int mostStreams) {
        this.channel = channel;
        this.terms = terms;
        this.waits = waits;
        capacity = terms.isShared() ? mostStreams : 1;
        taken = new BitSet(capacity);
    }

    /** Makes the end of a stream. If this throws, nothing has changed. */
    protected abstract LinkStream newStream(int number);

    /** For the listener: the next stream that the connector has opened, whose first control frame is JOIN. */
    public abstract @Nullable LinkStream accept();

    /** To be called four times a second. A link counts these calls and not time, so that a pause is no stall. */
    public abstract void review(long reviewsUntilStall);

    /** Ends the link. Its streams keep what has arrived, and can take back what has not. */
    public abstract void fail(FallbackCause why);

    /** There is reason to think that the link has died, so it should find out soon. */
    public void suspect() {}

    /** About how long the wire takes there and back, or 0 if there is none. Needs no lock. */
    public int roundTripNanos() {
        return 0;
    }

    /** Frees the numbers of the streams that the peer has closed too. Called under the monitor. */
    protected void reap() {}

    /** For the connector. Returns null if no number is free. */
    public final synchronized @Nullable LinkStream open() {
        return hasRoom() ? add(taken.nextClearBit(0)) : null;
    }

    public final synchronized boolean hasRoom() {
        reap();
        return failure == null && taken.nextClearBit(0) < capacity;
    }

    protected final synchronized LinkStream add(int number) {
        if (number >= streams.length) {
            streams = Arrays.copyOf(streams, Math.min(capacity, 2 * number));
        }
        LinkStream stream = newStream(number);
        taken.set(number);
        streams[number] = stream;
        openStreams = openStreams + 1;
        return stream;
    }

    /** Needs no lock. */
    protected final @Nullable LinkStream stream(int number) {
        @Nullable LinkStream[] all = streams;
        return number < all.length ? all[number] : null;
    }

    /** Counts this end's close of a stream, once. */
    protected final synchronized void closed(LinkStream stream) {
        if (!stream.isClosed) {
            stream.isClosed = true;
            openStreams = openStreams - 1;
        }
    }

    /** Called under the monitor. */
    protected final void free(int number) {
        streams[number] = null;
        taken.clear(number);
    }

    public final int openStreams() {
        return openStreams;
    }

    /** Once this is set, nothing more is sent or arrives. */
    public final @Nullable FallbackCause failure() {
        return failure;
    }

    /** Called under the monitor. The first cause stands. */
    protected final void setFailure(FallbackCause why) {
        if (failure == null) {
            failure = why;
        }
    }

    /** Has each open stream looked at, as after a failure. */
    public final void notifyStreams() {
        for (LinkStream stream : streams) {
            if (stream != null) {
                stream.notifyOwner();
            }
        }
    }
}
