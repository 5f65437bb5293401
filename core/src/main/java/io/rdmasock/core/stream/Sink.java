package io.rdmasock.core.stream;

import java.nio.ByteBuffer;

/** Room for bytes on their way in. */
public interface Sink {
    long remaining();

    /** Copies {@code length} bytes from {@code source} at {@code index}, and moves past the room they took. */
    void takeFrom(ByteBuffer source, int index, int length);
}
