package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.POLLIN;

import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stream.Terms;
import java.lang.ref.WeakReference;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Links whose connections the application has not accepted yet. Changed under its own lock, which guards those links. */
final class PendingLinks {
    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final Reactor reactor;
    private final Links links;
    private final Map<Ends, Waiting> byEnds = new HashMap<>();
    private volatile boolean empty = true;

    record Waiting(Link link, Terms terms) {}

    PendingLinks(Reactor reactor, Links links) {
        this.reactor = reactor;
        this.links = links;
    }

    /** Needs no lock. */
    boolean isEmpty() {
        return empty;
    }

    synchronized @Nullable Reason whyNoRoom(Ends ends) {
        return byEnds.containsKey(ends) ? Reason.ALREADY_LINKED : null;
    }

    synchronized void add(Ends ends, Waiting waiting) {
        if (byEnds.putIfAbsent(ends, waiting) != null) {
            links.dismiss(waiting.link(), Reason.ALREADY_LINKED);
            return;
        }
        empty = false;
        reactor.watch(waiting.link().wakeFd(), POLLIN, () -> check(ends));
        // The timer must not keep a claimed link's buffers reachable.
        WeakReference<Waiting> added = new WeakReference<>(waiting);
        reactor.after(PATIENCE_NANOS, () -> expire(ends, added.get()));
        check(ends);
    }

    synchronized @Nullable Waiting claim(Ends ends) {
        Waiting waiting = byEnds.remove(ends);
        empty = byEnds.isEmpty();
        if (waiting != null) {
            reactor.unwatch(waiting.link().wakeFd());
        }
        return waiting;
    }

    /** Before READY, a connector sends a frame only to say that it has given the link up. */
    private synchronized void check(Ends ends) {
        Waiting waiting = byEnds.get(ends);
        if (waiting != null) {
            Link link = waiting.link();
            link.clearWake();
            link.arm();
            if (link.poll() != Link.NO_FRAME || link.failure() != null) {
                expire(ends, waiting);
            }
        }
    }

    private synchronized void expire(Ends ends, @Nullable Waiting waiting) {
        if (waiting != null && waiting.equals(byEnds.get(ends))) {
            claim(ends);
            links.dismiss(waiting.link(), Reason.UNKNOWN_CONNECTION);
        }
    }
}
