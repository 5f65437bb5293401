package io.rdmasock.core.stream;

import io.rdmasock.core.handshake.Nonce;
import java.nio.ByteBuffer;

/** All that a stream needs from the world besides its TCP socket and its link. */
public interface Host {
    /** Monotonic nanoseconds, never negative. */
    long now();

    Nonce nonce();

    /** A buffer for queued bytes; all have one capacity. */
    ByteBuffer takeChunk();

    void returnChunk(ByteBuffer chunk);
}
