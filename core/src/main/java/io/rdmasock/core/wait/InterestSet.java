package io.rdmasock.core.wait;

import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.protocol.StreamFlags;
import org.jspecify.annotations.Nullable;

/**
 * The interests in one connection, as a list that is linked through them. Guarded by the connection's lock, except for
 * {@link #run}. An interest that is removed keeps its successor, so that method never misses one that stays.
 */
@SuppressWarnings("ReferenceEquality")
public final class InterestSet implements Runnable {
    private volatile @Nullable Interest first;

    /** Adds the interest, and prepares it for the link that the connection has taken, if there is one. */
    public void add(Interest interest, @Nullable LinkStream link) {
        if (link != null) {
            interest.bell = interest.prepareForLink(link.link);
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

    public void prepareForLink(LinkStream link) {
        for (Interest each = first; each != null; each = each.next) {
            each.bell = each.prepareForLink(link.link);
        }
    }

    /** Asks the link to wake the interests that sleep. */
    public void arm(LinkStream link, int flags) {
        Interest one = first;
        // Waking a lone interest directly touches less memory.
        link.onWake(one != null && one.next == null ? one : this);
        arm(link, flags, StreamFlags.READABLE);
        arm(link, flags, StreamFlags.WRITABLE);
    }

    private void arm(LinkStream link, int flags, int event) {
        int bell = LinkStream.NO_BELL;
        boolean hasSleeper = false;
        for (Interest each = first; each != null; each = each.next) {
            if ((each.sleepsFor(flags) & event) == 0) {
                continue;
            }
            if (each.bell == Interest.SLEEPER) {
                hasSleeper = true;
            } else {
                bell = bell == LinkStream.NO_BELL ? each.bell : LinkStream.REACTOR;
            }
        }
        if (hasSleeper || bell != LinkStream.NO_BELL) {
            link.arm(event, bell, hasSleeper);
        }
    }

    /** Wakes all. */
    @Override
    public void run() {
        for (Interest each = first; each != null; each = each.next) {
            each.run();
        }
    }

    /** Tells each interest what to watch now, and wakes those that are ready. */
    public void update(int flags) {
        for (Interest each = first; each != null; each = each.next) {
            each.follow(flags);
        }
    }

    public void linkChanged() {
        for (Interest each = first; each != null; each = each.next) {
            each.linkChanged();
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
            if (each.sleepsFor(flags) != 0) {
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
