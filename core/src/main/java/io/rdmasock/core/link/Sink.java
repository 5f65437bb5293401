package io.rdmasock.core.link;

import java.nio.ByteBuffer;

/** The destination of a read. */
public interface Sink {
    long remaining();

    /** Copies {@code length} bytes from {@code source} at {@code index}, and moves past the room they took. */
    void takeFrom(ByteBuffer source, int index, int length);
}
