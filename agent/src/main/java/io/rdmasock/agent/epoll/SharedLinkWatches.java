package io.rdmasock.agent.epoll;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLLEXCLUSIVE;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_ADD;
import static io.rdmasock.bindings.libc.LibcConstants.EPOLL_CTL_DEL;

import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.link.SharedNotifier;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The shared links that have carried a socket of one epoll set. The set polls and watches each of them for as long as
 * the link lasts, whatever the number of sockets. Changed under its own monitor, and read without it.
 */
final class SharedLinkWatches implements SharedNotifier.Watcher {
    private static final class Watch {
        final SharedNotifier link;

        /** Owned by the thread that waits on the set. */
        boolean isAsleep;

        Watch(SharedNotifier link) {
            this.link = link;
        }
    }

    private final EpollSet set;
    private final FdTable<Watch> byFd = new FdTable<>();

    /** An entry is null once its link has ended. */
    private volatile @Nullable Watch[] all = new Watch[0];

    SharedLinkWatches(EpollSet set) {
        this.set = set;
    }

    @SuppressWarnings("ReferenceEquality")
    void add(SharedNotifier link) {
        Watch known = byFd.get(link.fd());
        try {
            if (known == null || known.link != link) {
                link.addWatcher(this);
            }
        } catch (OutOfMemoryError heapFull) {
            // The reactor passes the link's frames on instead.
        }
    }

    @Override
    public synchronized void watch(SharedNotifier link) {
        Watch watch = new Watch(link);
        int free = Arrays.asList(all).indexOf(null);
        int index = free < 0 ? all.length : free;
        @Nullable Watch[] more = Arrays.copyOf(all, Math.max(all.length, index + 1));
        more[index] = watch;
        byFd.put(link.fd(), watch);
        all = more;
        set.controlKernelSet(EPOLL_CTL_ADD, link.fd(), EPOLLIN | EPOLLEXCLUSIVE);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public synchronized void unwatch(SharedNotifier link) {
        set.controlKernelSet(EPOLL_CTL_DEL, link.fd(), 0);
        Watch watch = byFd.remove(link.fd());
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
        for (Watch watch : all) {
            if (watch != null) {
                watch.link.poll();
            }
        }
    }

    /** Returns whether the descriptor is that of a shared link. */
    boolean takeWakeUp(int fd) {
        Watch watch = byFd.get(fd);
        if (watch != null) {
            watch.link.onWake();
        }
        return watch != null;
    }

    void setAsleep(boolean isAsleep) {
        for (Watch watch : all) {
            if (watch != null && watch.isAsleep != isAsleep) {
                watch.isAsleep = isAsleep;
                if (isAsleep) {
                    watch.link.beginSleep();
                } else {
                    watch.link.endSleep();
                }
            }
        }
    }

    /** No thread may be waiting on the set. */
    void close() {
        setAsleep(false);
        for (Watch watch : all) {
            if (watch != null) {
                watch.link.removeWatcher(this);
            }
        }
    }
}
