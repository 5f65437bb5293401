package io.rdmasock.agent.hooks;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The JDK's epoll sets, by descriptor. Changed under its own lock, and read without it. */
final class EpollSets {
    private volatile @Nullable EpollSet[] byNumber = new EpollSet[64];
    private final List<EpollSet> all = new CopyOnWriteArrayList<>();

    @Nullable
    EpollSet get(int epfd) {
        @Nullable EpollSet[] table = byNumber;
        return epfd < table.length ? table[epfd] : null;
    }

    synchronized void add(EpollSet set) {
        remove(set.epfd);
        @Nullable EpollSet[] table = set.epfd < byNumber.length ? byNumber : Arrays.copyOf(byNumber, 2 * set.epfd);
        table[set.epfd] = set;
        byNumber = table;
        all.add(set);
    }

    synchronized EpollSet addIfAbsent(EpollSet set) {
        EpollSet known = get(set.epfd);
        if (known != null) {
            return known;
        }
        add(set);
        return set;
    }

    synchronized @Nullable EpollSet remove(int epfd) {
        EpollSet set = get(epfd);
        if (set != null) {
            byNumber[epfd] = null;
            all.remove(set);
        }
        return set;
    }

    /** A channel can be in a selector before its connect shows that it is selected. */
    void adopt(DivertedSocket socket) {
        for (EpollSet set : all) {
            set.adopt(socket);
        }
    }
}
