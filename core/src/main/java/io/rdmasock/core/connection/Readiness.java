package io.rdmasock.core.connection;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.protocol.FastPath;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.Interest;
import io.rdmasock.core.wait.InterestSet;
import io.rdmasock.core.wait.Waitable;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Publishes what the application can do with a connection, and tells those who wait when that changes. Guarded by the
 * connection's lock, except for {@link #flags}.
 */
final class Readiness implements Waitable.State {
    /** The only flag while a required connect waits for its link. */
    static final int CONNECT_PENDING = 1 << 30;

    private final StreamProtocol stream;
    private final Lifecycle lifecycle;
    private final ConnectGate gate;
    private final LinkAttachment attachment;
    private final BackgroundProgress background;

    private final InterestSet interests = new InterestSet();
    private final AtomicInteger published = new AtomicInteger();

    /** The stream's own flags when they were last published. */
    private int streamFlags = StreamFlags.PLAIN;

    private boolean isStale;

    /** Set while calls may take the fast path. Also read without the lock, as a hint. */
    private @Nullable LinkStream fastPath;

    Readiness(
            StreamProtocol stream,
            Lifecycle lifecycle,
            ConnectGate gate,
            LinkAttachment attachment,
            BackgroundProgress background) {
        this.stream = stream;
        this.lifecycle = lifecycle;
        this.gate = gate;
        this.attachment = attachment;
        this.background = background;
        published.set(visibleFlags());
    }

    @Override
    public int flags() {
        return published.get();
    }

    @Nullable
    LinkStream fastPath() {
        return fastPath;
    }

    /** Whether the stream is nothing but TCP. The agent's native code may not be loaded then. */
    boolean isPlain() {
        return streamFlags == StreamFlags.PLAIN;
    }

    /**
     * A connection that is closed, reset or failed to connect is ready, so that the application's next call finds out.
     */
    private int visibleFlags() {
        if (!lifecycle.isOpen() || gate.failure() != null) {
            return StreamFlags.ALL_EVENTS;
        }
        return gate.isPending() ? CONNECT_PENDING : streamFlags;
    }

    /** Brings the flags, the interests and the reactor's watches into line with the stream. */
    @NotInlined
    void publish() {
        if (!lifecycle.hasStream()) {
            return;
        }
        int before = published.get();
        int ofStream = stream.flags();
        if (ofStream == streamFlags && visibleFlags() == before && !isStale) {
            return;
        }
        isStale = false;
        streamFlags = ofStream;
        int now = visibleFlags();
        fastPath = (now & StreamFlags.FAST_PATH) == 0 ? null : attachment.link();
        published.setRelease(now);
        interests.update(now);
        background.update(streamFlags);
        if ((now & ~before & StreamFlags.LINKED) != 0) {
            // A thread that parked while there was no link has to sleep again where the peer can wake it.
            interests.linkChanged();
        }
        if (((before ^ now) & (StreamFlags.PLAIN | StreamFlags.LINKED)) != 0) {
            armLinkIfNeeded();
        }
    }

    /**
     * A read has returned bytes that the agent held. If the agent took them from TCP in the same step, no flag changes.
     * An edge-triggered reader would then take the short read to mean that the kernel has no more.
     */
    void readFromAgent() {
        if ((streamFlags & StreamFlags.PLAIN_READ) != 0) {
            interests.renewTcpEdges();
        }
    }

    /** Makes the next {@link #publish} do all its work, even if no flag has changed. */
    void markStale() {
        isStale = true;
    }

    /** Updates READABLE, the only flag that the fast path can change. Returns whether it is set. */
    boolean publishReadable(LinkStream used) {
        boolean isReadable = used.unread() > 0;
        if (isReadable != ((streamFlags & StreamFlags.READABLE) != 0)) {
            streamFlags ^= StreamFlags.READABLE;
            published.setRelease(streamFlags);
            interests.wakeThoseReady(streamFlags);
        }
        return isReadable;
    }

    /** Allocates all that waiting on this link will need. */
    void prepareForLink(LinkStream link) {
        interests.prepareForLink(link);
        background.prepareForLink(link);
    }

    /** To be called before the connection's end on the link is closed. */
    void stopWatchingLink() {
        fastPath = null;
        isStale = true;
        interests.linkChanged();
    }

    /** Wakes all who wait on a connection that was closed or reset. It does not look at the stream. */
    void publishEnd() {
        fastPath = null;
        published.set(StreamFlags.ALL_EVENTS);
        if (lifecycle.isClosed()) {
            interests.close();
        } else {
            interests.update(StreamFlags.ALL_EVENTS);
        }
    }

    @Override
    public @Nullable LinkStream link() {
        if (fastPath != null) {
            return fastPath;
        }
        return lifecycle.hasStream() ? attachment.link() : null;
    }

    @Override
    public boolean add(Interest interest) {
        if (!lifecycle.isClosed()) {
            interests.add(interest, attachment.takenLink());
        }
        return !lifecycle.isClosed();
    }

    @Override
    public void remove(Interest interest) {
        interests.remove(interest);
    }

    /** For when a wish may have been used up without waking anybody. */
    void armLinkIfNeeded() {
        if (interests.anySleepsOnLink(published.get())) {
            armLink();
        }
    }

    /** The fast path keeps the rest of the protocol out of the code that runs for each sleep. */
    @Override
    public void armLink() {
        LinkStream link = link();
        if (link == null) {
            return;
        }
        interests.arm(link, published.get());
        if (isQuick() && FastPath.poll(link)) {
            publishReadable(link);
        } else {
            pollStream();
        }
    }

    @NotInlined
    private void pollStream() {
        stream.poll();
        publish();
    }

    /** Whether the flags are up to date, and only READABLE can change without the reactor hearing of it. */
    boolean isQuick() {
        return fastPath != null && !isStale;
    }
}
