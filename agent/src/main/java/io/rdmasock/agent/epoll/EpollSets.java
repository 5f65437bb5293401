package io.rdmasock.agent.epoll;

import io.rdmasock.agent.socket.DivertedSocket;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** The JDK's epoll sets, by descriptor. Changed under its own lock, and read without it. */
public final class EpollSets {
    private volatile @Nullable EpollSet[] byNumber = new EpollSet[64];
    private final List<EpollSet> all = new CopyOnWriteArrayList<>();

    @Nullable
    public EpollSet get(int epfd) {
        @Nullable EpollSet[] table = byNumber;
        return epfd < table.length ? table[epfd] : null;
    }

    public synchronized void add(EpollSet set) {
        remove(set.epfd);
        @Nullable EpollSet[] table = set.epfd < byNumber.length ? byNumber : Arrays.copyOf(byNumber, 2 * set.epfd);
        // This comes first: a set that adoption did not reach would miss the links of its sockets.
        all.add(set);
        table[set.epfd] = set;
        byNumber = table;
    }

    public synchronized EpollSet addIfAbsent(EpollSet set) {
        EpollSet known = get(set.epfd);
        if (known != null) {
            return known;
        }
        add(set);
        return set;
    }

    public synchronized @Nullable EpollSet remove(int epfd) {
        EpollSet set = get(epfd);
        if (set != null) {
            byNumber[epfd] = null;
            all.remove(set);
        }
        return set;
    }

    /** A channel can be in a selector before its connect shows that it is selected. */
    public void adopt(DivertedSocket socket) {
        for (EpollSet set : all) {
            set.adopt(socket);
        }
    }
}
