package io.rdmasock.core.wait;

import org.jspecify.annotations.Nullable;

/** The interests in one connection, as a list that is linked through them. Guarded by the connection's lock. */
@SuppressWarnings("ReferenceEquality")
public final class InterestSet {
    private @Nullable Interest first;

    /** Adds the interest, and prepares it for the link that the connection has taken, if there is one. */
    public void add(Interest interest, int linkFd) {
        if (linkFd != Interest.NO_FD) {
            interest.prepareForLink(linkFd);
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
        interest.next = null;
    }

    public void prepareForLink(int linkFd) {
        for (Interest each = first; each != null; each = each.next) {
            each.prepareForLink(linkFd);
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
