package io.rdmasock.core.connection;

import io.rdmasock.core.link.Reactor;

/**
 * Lets a stream of small writes gather before its reader looks again. A reader that keeps up takes each cache line
 * from under the writer, and so slows it to a message for each of the line's round trips. Owned by the reader.
 */
final class Pacer {
    /** This many reads that emptied the link, with no write between them, make a stream. */
    private static final int STREAM_READS = 16;

    private static final long GATHER_NANOS = 4_000;

    private int emptyingReads;
    private long lookAgainAt;

    /** May be called by any thread, since it is only a hint: what comes next is likely an answer. */
    void wrote() {
        emptyingReads = 0;
    }

    void emptied() {
        if (emptyingReads < STREAM_READS) {
            emptyingReads++;
        } else {
            lookAgainAt = Reactor.now() + GATHER_NANOS;
        }
    }

    void beforeRead() {
        if (lookAgainAt != 0) {
            while (emptyingReads == STREAM_READS && Reactor.now() < lookAgainAt) {
                Thread.onSpinWait();
            }
            lookAgainAt = 0;
        }
    }
}
