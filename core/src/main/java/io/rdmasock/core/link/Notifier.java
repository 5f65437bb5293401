package io.rdmasock.core.link;

import io.rdmasock.core.common.FallbackCause;
import org.jspecify.annotations.Nullable;

/** Wakes a thread that sleeps on a queue pair, and reports the queue pair's failure. */
public interface Notifier {
    /** Once the queue pair is armed, this descriptor becomes readable when there is something to poll. */
    int fd();

    /** Asks for one wake-up. It covers only what arrives later, so poll once more afterwards. */
    void arm();

    /** Takes a wake-up, if one is there. */
    void clear();

    @Nullable
    FallbackCause failure();

    /** Sets what the reactor runs when it sees a failure that {@link #fd} does not show. */
    void onFailure(Runnable action);
}
