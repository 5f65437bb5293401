package io.rdmasock.core.connection;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.Link;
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

    /** Null until the first link. */
    private @Nullable Runnable wakeAll;

    /** Set while calls may take the fast path. Also read without the lock, as a hint. */
    private @Nullable FastPath fastPath;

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
    FastPath fastPath() {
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
        fastPath = (now & StreamFlags.FAST_PATH) == 0 ? null : stream.fastPath();
        published.setRelease(now);
        interests.update(now, linkFd());
        boolean rerouted = ((before ^ now) & (StreamFlags.PLAIN | StreamFlags.LINKED)) != 0;
        if (background.update(streamFlags, activeLink()) || (rerouted && interests.anySleepsOnLink(now))) {
            armLink();
        } else {
            chooseWhomFramesWake(activeLink());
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
    boolean publishReadable(FastPath used) {
        boolean isReadable = used.isReadable();
        if (isReadable != ((streamFlags & StreamFlags.READABLE) != 0)) {
            streamFlags ^= StreamFlags.READABLE;
            published.setRelease(streamFlags);
            interests.wakeThoseReady(streamFlags);
        }
        return isReadable;
    }

    /** Allocates all that waiting on this link will need. */
    void prepareForLink(Link link) {
        interests.prepareForLink(link);
        background.prepareForLink(link.notifier().fd());
        if (wakeAll == null) {
            wakeAll = this::onFrames;
        }
        link.notifier().onFrames(wakeAll);
    }

    /** Waking a lone interest directly touches far less memory. To be called before anybody new may rely on a wake-up. */
    private void chooseWhomFramesWake(@Nullable Link link) {
        if (link != null && link.sharedLink() != null) {
            Interest only = background.watchesLink() ? null : interests.only();
            link.notifier().onFrames(only != null ? only : requireNonNull(wakeAll));
        }
    }

    /** Wakes all who would watch the link's descriptor if it had one. Runs without the lock. */
    private void onFrames() {
        interests.onFrames();
        background.onFrames();
    }

    /** To be called before the link is closed, since the number of its descriptor will then be free for reuse. */
    void stopWatchingLink() {
        fastPath = null;
        isStale = true;
        background.stopWatchingLink();
        interests.update(published.get() & ~StreamFlags.ALL_EVENTS, Interest.NO_FD);
    }

    /** Wakes all who wait on a connection that was closed or reset. It does not look at the stream. */
    void publishEnd() {
        fastPath = null;
        published.set(StreamFlags.ALL_EVENTS);
        if (lifecycle.isClosed()) {
            interests.close();
        } else {
            interests.update(StreamFlags.ALL_EVENTS, Interest.NO_FD);
        }
    }

    @Override
    public int linkFd() {
        Link link = activeLink();
        return link == null ? Interest.NO_FD : link.notifier().fd();
    }

    private @Nullable Link activeLink() {
        return lifecycle.hasStream() ? attachment.link() : null;
    }

    @Override
    public boolean add(Interest interest) {
        if (!lifecycle.isClosed()) {
            interests.add(interest, attachment.takenLink());
            chooseWhomFramesWake(attachment.takenLink());
        }
        return !lifecycle.isClosed();
    }

    @Override
    public void remove(Interest interest) {
        interests.remove(interest);
    }

    @Override
    public void armLink() {
        Link link = activeLink();
        if (link != null) {
            chooseWhomFramesWake(link);
            link.notifier().arm();
            pollLink();
        }
    }

    /** The fast path keeps the rest of the protocol out of the code that runs for each sleep. */
    @NotInlined
    private void pollLink() {
        FastPath path = isStale ? null : fastPath;
        if (path != null && path.poll() != FastPath.SLOW_PATH) {
            publishReadable(path);
        } else {
            stream.poll();
            publish();
        }
    }

    @Override
    public void onLinkWake() {
        Link link = activeLink();
        if (link != null) {
            link.notifier().clear();
            pollLink();
            if (background.watchesLink() || interests.anySleepsOnLink(published.get())) {
                armLink();
            }
        }
    }
}
