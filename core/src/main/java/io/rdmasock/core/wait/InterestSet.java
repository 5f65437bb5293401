package io.rdmasock.core.wait;

import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.SharedNotifier;
import org.jspecify.annotations.Nullable;

/**
 * The interests in one connection, as a list that is linked through them. Guarded by the connection's lock, except for
 * {@link #onFrames}. An interest that is removed keeps its successor, so that method never misses one that stays.
 */
@SuppressWarnings("ReferenceEquality")
public final class InterestSet {
    private volatile @Nullable Interest first;

    /** Adds the interest, and prepares it for the link that the connection has taken, if there is one. */
    public void add(Interest interest, @Nullable Link link) {
        if (link != null) {
            prepare(interest, link);
        }
        remove(interest);
        interest.next = first;
        first = interest;
    }

    public void remove(Interest interest) {
        if (first == interest) {
            first = interest.next;
        }
        for (Interest each = first; each != null; each = each.next) {
            if (each.next == interest) {
                each.next = interest.next;
            }
        }
    }

    public void prepareForLink(Link link) {
        for (Interest each = first; each != null; each = each.next) {
            prepare(each, link);
        }
    }

    private static void prepare(Interest interest, Link link) {
        SharedNotifier shared = link.sharedLink();
        if (shared == null) {
            interest.prepareForLink(link.notifier().fd());
        } else {
            interest.prepareForSharedLink(shared);
        }
    }

    /** Null unless there is exactly one. */
    public @Nullable Interest only() {
        Interest one = first;
        return one != null && one.next == null ? one : null;
    }

    /** The connection's sublink has frames. */
    public void onFrames() {
        for (Interest each = first; each != null; each = each.next) {
            each.run();
        }
    }

    /** Tells each interest what to watch now, and wakes those that are ready. */
    public void update(int flags, int linkFd) {
        for (Interest each = first; each != null; each = each.next) {
            each.follow(flags, linkFd);
        }
    }

    public void renewTcpEdges() {
        for (Interest each = first; each != null; each = each.next) {
            each.renewTcpEdge();
        }
    }

    public void wakeThoseReady(int flags) {
        for (Interest each = first; each != null; each = each.next) {
            each.wakeIfReady(flags);
        }
    }

    public boolean anySleepsOnLink(int flags) {
        for (Interest each = first; each != null; each = each.next) {
            if (each.sleepsOnLink(flags)) {
                return true;
            }
        }
        return false;
    }

    public void close() {
        for (Interest each = first; each != null; each = first) {
            each.end();
            each.closed();
            remove(each);
        }
    }
}
