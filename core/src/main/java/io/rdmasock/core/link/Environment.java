package io.rdmasock.core.link;

import io.rdmasock.core.wire.Nonce;

/** All that a stream needs besides its TCP socket and its link. The simulator supplies its own. */
public interface Environment {
    /** Monotonic nanoseconds, never negative. */
    long now();

    /** Is called before each link, so that the methods below need no heap afterwards. */
    void prepare();

    void randomize(Nonce nonce);

    /** Returns a chunk that holds only zeros, and has no successor. */
    Chunk takeChunk();

    void returnChunk(Chunk chunk);

    /** Counts bytes that enter a queue, or with a negative number, leave one. */
    void countQueued(long bytes);

    /** How many more bytes the process's bound allows a queue that holds this many. */
    long queueRoom(long heldBytes);
}
