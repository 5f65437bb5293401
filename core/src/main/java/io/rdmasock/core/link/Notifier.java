package io.rdmasock.core.link;

import io.rdmasock.core.common.FallbackCause;
import org.jspecify.annotations.Nullable;

/** Wakes a thread that sleeps on a link, and reports the link's failure. */
public interface Notifier {
    int NO_FD = -1;

    /** Once the link is armed, this descriptor becomes readable when there is something to poll. A sublink has none. */
    int fd();

    /** Asks for one wake-up. It covers only what arrives later, so poll once more afterwards. */
    void arm();

    /**
     * Arms a sublink without the connection's lock. Returns false if it has frames already, or is no sublink. The caller
     * then has to arm and poll in the usual way.
     */
    default boolean armUnlessFramesWait() {
        return false;
    }

    /** Takes a wake-up, if one is there. */
    void clear();

    @Nullable
    FallbackCause failure();

    /** Sets what the reactor runs when it sees a failure that {@link #fd} does not show. */
    void onFailure(Runnable action);

    /**
     * Sets what runs in place of a wake-up, if there is no descriptor. It runs on any thread, which may hold the lock of
     * any connection.
     */
    default void onFrames(Runnable action) {}
}
