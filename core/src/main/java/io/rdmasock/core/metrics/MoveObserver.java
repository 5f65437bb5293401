package io.rdmasock.core.metrics;

import io.rdmasock.core.common.FallbackCause;
import org.jspecify.annotations.Nullable;

/** Hears of each move, under the connection's lock. It must not block. */
public interface MoveObserver {
    /**
     * A move onto a link, or back.
     *
     * @param whyBack null for a move onto the link
     * @param bytes what the link has carried
     */
    record Move(
            String local,
            String remote,
            Carrier carrier,
            @Nullable FallbackCause whyBack,
            long bytes) {}

    /** If false, no {@link Move} is made. Allocates nothing. */
    boolean isListening();

    void moved(Move move);
}
