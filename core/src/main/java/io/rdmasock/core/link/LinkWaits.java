package io.rdmasock.core.link;

/** How threads wait for a link's streams. Safe for any thread, with or without a connection's lock. */
public interface LinkWaits {
    int NO_FD = -1;

    /** An epoll set. */
    interface Watcher {
        /** The eventfd that wakes the set, or {@link #NO_FD}. */
        int signalFd();

        void signal();

        /** Runs under the link's monitor, and may allocate. */
        void watch(Watch watch);

        /** The watch's descriptor is about to be closed. Runs under the same monitor. */
        void unwatch(Watch watch);
    }

    /** One epoll set's view of one link. For the thread that waits on the set. It does nothing once it is cancelled. */
    interface Watch {
        Link link();

        /** For {@link LinkStream#arm}. */
        int bell();

        /** What the set has to watch exclusively beside its signal, or {@link #NO_FD}. */
        int fd();

        /** Wakes the waiters of the armed streams that have news. */
        void poll();

        /** Asks for a wake-up of the set, and then polls. */
        void beginSleep();

        void endSleep();

        /** To be called when {@link #fd} was seen readable. */
        void onReadable();

        void cancel();
    }

    /** The link has work for the reactor, such as a stream to accept or a failure. Allocates nothing. */
    void needsService();

    /** Allocates nothing. */
    void lastStreamClosed();

    /** Does nothing if the link has ended. The reactor stands in for a set that has no watch. */
    void addWatcher(Watcher watcher);

    /** Takes what has arrived for any stream, where that is a thread's job and no other thread is at it. */
    void poll();

    /** The calling thread is about to poll for a while. */
    default void beginSpin() {}

    /** The calling thread is about to park, and not in {@link #sleep} or as a {@link Watch}. */
    default void endSpins() {}

    /**
     * The calling thread wants to hold a write back. Returns whether the link will be told in time to send it. Runs under
     * the link's monitor, and allocates nothing.
     */
    default boolean mayHoldWrite() {
        return false;
    }

    /** Blocks the calling thread, which has armed its stream. It can return early. A negative time-out means none. */
    void sleep(Sleeper sleeper, LinkStream stream, long timeoutMillis);

    /** Ends that sleep, or keeps it from starting. Runs under the sleeper's monitor, while the stream is open. */
    void wake(Sleeper sleeper, LinkStream stream);
}
