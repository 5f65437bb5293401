package io.rdmasock.core.connection;

import io.rdmasock.core.common.Clock;

/**
 * Delays the reader of a stream of small writes for a few microseconds, so that it takes several at once. A reader that
 * keeps up pulls each cache line away from the writer, and so slows the writer down. Owned by the reader.
 */
final class ReadCoalescer {
    /** This many reads that emptied the link, with no write between them, make a stream. */
    private static final int STREAM_READS = 16;

    private static final long GATHER_NANOS = 4_000;

    /** Writes that are further apart than this would not be gathered anyway. */
    private static final long PACED_NANOS = 5 * GATHER_NANOS;

    private int emptyingReads;
    private long lookAgainAt;
    private long emptiedAt;

    /** May be called by any thread, since it is only a hint that the next read waits for an answer. */
    void wrote() {
        emptyingReads = 0;
    }

    void emptied() {
        if (emptyingReads < STREAM_READS) {
            emptyingReads++;
        } else {
            long now = Clock.now();
            lookAgainAt = now - emptiedAt < PACED_NANOS ? now + GATHER_NANOS : 0;
            emptiedAt = now;
        }
    }

    void beforeRead() {
        if (lookAgainAt != 0) {
            while (emptyingReads == STREAM_READS && Clock.now() < lookAgainAt) {
                // Not Thread.onSpinWait, which BlockHound forbids on an event loop.
            }
            lookAgainAt = 0;
        }
    }
}
