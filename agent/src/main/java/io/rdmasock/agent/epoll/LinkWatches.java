package io.rdmasock.agent.epoll;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLLEXCLUSIVE;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_DEL;

import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkWaits;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The links that have carried a socket of one epoll set. The set polls each of them for as long as the link lasts,
 * whatever the number of sockets. Changed under its own monitor, and read without it.
 */
@SuppressWarnings("ReferenceEquality")
final class LinkWatches implements LinkWaits.Watcher {
    private final EpollSet set;
    private final FdTable<LinkWaits.Watch> byFd = new FdTable<>();

    /** An entry is null once its link has ended. */
    private volatile LinkWaits.@Nullable Watch[] all = new LinkWaits.Watch[0];

    /** Owned by the thread that waits on the set. */
    private boolean isAsleep;

    LinkWatches(EpollSet set) {
        this.set = set;
    }

    /** Returns the set's bell on the link. Two threads that race may give the set two, which does no harm. */
    int add(Link link) {
        LinkWaits.Watch watch = find(link);
        try {
            if (watch == null) {
                link.waits.addWatcher(this);
                watch = find(link);
            }
        } catch (OutOfMemoryError heapFull) {
            // The reactor passes the link's news on instead.
        }
        return watch == null ? LinkStream.REACTOR : watch.bell();
    }

    private LinkWaits.@Nullable Watch find(Link link) {
        for (LinkWaits.Watch watch : all) {
            if (watch != null && watch.link() == link) {
                return watch;
            }
        }
        return null;
    }

    @Override
    public int signalFd() {
        return set.signalFd();
    }

    @Override
    public void signal() {
        set.signal();
    }

    @Override
    public synchronized void watch(LinkWaits.Watch watch) {
        int free = Arrays.asList(all).indexOf(null);
        int index = free < 0 ? all.length : free;
        LinkWaits.@Nullable Watch[] more = Arrays.copyOf(all, Math.max(all.length, index + 1));
        more[index] = watch;
        if (watch.fd() != LinkWaits.NO_FD && byFd.put(watch.fd(), watch) == null) {
            set.controlKernelSet(EPOLL_CTL_ADD, watch.fd(), EPOLLIN | EPOLLEXCLUSIVE);
        }
        all = more;
    }

    @Override
    public synchronized void unwatch(LinkWaits.Watch watch) {
        if (watch.fd() != LinkWaits.NO_FD) {
            set.controlKernelSet(EPOLL_CTL_DEL, watch.fd(), 0);
            byFd.remove(watch.fd());
        }
        for (int i = 0; i < all.length; i++) {
            if (all[i] == watch) {
                all[i] = null;
            }
        }
    }

    boolean has(int fd) {
        return byFd.get(fd) != null;
    }

    void poll() {
        for (LinkWaits.Watch watch : all) {
            if (watch != null) {
                watch.poll();
            }
        }
    }

    void beginSpin() {
        for (LinkWaits.Watch watch : all) {
            if (watch != null) {
                watch.link().waits.beginSpin();
            }
        }
    }

    /** The shortest, since the set's next event may come by any link. */
    int roundTripNanos() {
        int shortest = Integer.MAX_VALUE;
        for (LinkWaits.Watch watch : all) {
            if (watch != null) {
                shortest = Math.min(shortest, watch.link().roundTripNanos());
            }
        }
        return shortest == Integer.MAX_VALUE ? 0 : shortest;
    }

    /** Returns whether the descriptor is that of a link. */
    boolean takeWakeUp(int fd) {
        LinkWaits.Watch watch = byFd.get(fd);
        if (watch != null) {
            watch.onReadable();
        }
        return watch != null;
    }

    /** It may wake registrations, so that the set must not sleep after all. */
    void beginSleep() {
        isAsleep = true;
        for (LinkWaits.Watch watch : all) {
            if (watch != null) {
                watch.beginSleep();
            }
        }
    }

    void endSleep() {
        if (isAsleep) {
            for (LinkWaits.Watch watch : all) {
                if (watch != null) {
                    watch.endSleep();
                }
            }
            isAsleep = false;
        }
    }

    /** No thread may be waiting on the set. */
    void close() {
        endSleep();
        for (LinkWaits.Watch watch : all) {
            if (watch != null) {
                watch.cancel();
            }
        }
    }
}
