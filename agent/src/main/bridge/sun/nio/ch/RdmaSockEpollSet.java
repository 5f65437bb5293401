package sun.nio.ch;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The part of an epoll set's overlay that the bridge can reach without a call. A selector never repeats a change that
 * threw, so the bridge leaves such a change here for the next wait, even when it has no stack left.
 */
public abstract class RdmaSockEpollSet {
    /** Marks an entry of {@link #recordedEvents} as a change that an error has kept from being applied. */
    protected static final int DEFERRED = 0x40;

    /** Enough for most processes, so that a selector's changes rarely allocate. */
    private static final int FIRST_CAPACITY = 1024;

    /** Indexed by descriptor. Replaced and changed under the class's lock, and read without it. */
    static volatile @Nullable RdmaSockEpollSet[] byNumber = new RdmaSockEpollSet[256];

    /** Taken before any connection's lock. */
    protected final Object controlLock = new Object();

    /**
     * By descriptor, the lasting events that no registration has: those of sockets that are not diverted, and
     * deferred changes. Changed under the control lock.
     */
    protected volatile int[] recordedEvents = new int[FIRST_CAPACITY];

    protected volatile boolean hasDeferredChanges;

    protected RdmaSockEpollSet() {}

    public static @Nullable RdmaSockEpollSet withNumber(int epfd) {
        @Nullable RdmaSockEpollSet[] table = byNumber;
        return epfd >= 0 && epfd < table.length ? table[epfd] : null;
    }

    /** Allocates only for a descriptor that is higher than any before. */
    public static synchronized void assign(int epfd, @Nullable RdmaSockEpollSet set) {
        @Nullable RdmaSockEpollSet[] table = epfd < byNumber.length ? byNumber : Arrays.copyOf(byNumber, 2 * epfd);
        table[epfd] = set;
        byNumber = table;
    }
}
