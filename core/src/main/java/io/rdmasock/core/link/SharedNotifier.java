package io.rdmasock.core.link;

/**
 * What waiting threads use of a shared link. The reactor sees to it that every frame reaches its sublink in the end, and
 * these calls only make that sooner. Safe for any thread, with or without a connection's lock.
 */
public interface SharedNotifier {
    /** An epoll set that watches {@link #fd}. Its methods run under the shared link's monitor. */
    interface Watcher {
        void watch(SharedNotifier link);

        /** The descriptor is about to be closed. */
        void unwatch(SharedNotifier link);
    }

    /** Tells the shared links of a process apart, for operators. */
    long number();

    int fd();

    /** Passes the frames that have arrived to their sublinks, and wakes those that are armed. */
    void poll();

    /** A thread is about to sleep until a sublink has frames. {@link #endSleep} has to follow. */
    void beginSleep();

    void endSleep();

    /** To be called when {@link #fd} was seen readable. */
    void onWake();

    /**
     * Whether many of the recent frames needed a wake-up of the link first. On a busy link few do, since the
     * threads that run anyway take the frames. For the reactor.
     */
    boolean relaysWakeUps();

    /** Does nothing if the watcher has been added before, or the link has ended. */
    void addWatcher(Watcher watcher);

    void removeWatcher(Watcher watcher);
}
