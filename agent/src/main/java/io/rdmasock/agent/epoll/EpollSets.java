package io.rdmasock.agent.epoll;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.engine.Engine;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockEpollSet;

/** The epoll sets of the JDK and of Netty, by descriptor. Changed under its own lock, and read without it. */
public final class EpollSets {
    private final Engine engine;

    /** Replaced on each change. An entry is null once its set has been removed. */
    private volatile @Nullable EpollSet[] all = new EpollSet[0];

    private volatile boolean hasOlderSets;

    public EpollSets(Engine engine) {
        this.engine = engine;
    }

    public @Nullable EpollSet get(int epfd) {
        return (EpollSet) RdmaSockEpollSet.withNumber(epfd);
    }

    /** Makes the overlay for a new set. */
    public EpollSet create(int epfd) {
        return create(epfd, false);
    }

    /** The agent has been attached, so a set that it does not know may have a thread waiting in the JDK's old code. */
    public void expectOlderSets() {
        hasOlderSets = true;
    }

    private synchronized EpollSet create(int epfd, boolean mayHaveUnhookedWait) {
        remove(epfd);
        EpollSet set = new EpollSet(epfd, engine.newSpin());
        set.mayHaveUnhookedWait = mayHaveUnhookedWait;
        // Makes room in the table, while an error still leaves nothing half done.
        RdmaSockEpollSet.assign(epfd, null);
        int free = Arrays.asList(all).indexOf(null);
        int index = free < 0 ? all.length : free;
        @Nullable EpollSet[] more = Arrays.copyOf(all, Math.max(all.length, index + 1));
        more[index] = set;
        // This comes first: a set that adoption did not reach would miss the links of its sockets.
        all = more;
        RdmaSockEpollSet.assign(epfd, set);
        return set;
    }

    public EpollSet getOrCreate(int epfd) {
        EpollSet set = get(epfd);
        return set != null ? set : createIfAbsent(epfd);
    }

    private synchronized EpollSet createIfAbsent(int epfd) {
        EpollSet set = get(epfd);
        return set != null ? set : create(epfd, hasOlderSets);
    }

    /** Allocates nothing. */
    @SuppressWarnings("ReferenceEquality")
    public synchronized @Nullable EpollSet remove(int epfd) {
        EpollSet set = get(epfd);
        if (set == null) {
            return null;
        }
        RdmaSockEpollSet.assign(epfd, null);
        for (int i = 0; i < all.length; i++) {
            if (all[i] == set) {
                all[i] = null;
            }
        }
        return set;
    }

    /** A channel can be in a selector before its connect shows that it is selected. */
    public void adopt(DivertedSocket socket) {
        for (EpollSet set : all) {
            if (set != null) {
                set.adopt(socket);
            }
        }
    }

    /** See {@link EpollSet#forget}. */
    public void forget(int fd) {
        for (EpollSet set : all) {
            if (set != null) {
                set.forget(fd);
            }
        }
    }
}
