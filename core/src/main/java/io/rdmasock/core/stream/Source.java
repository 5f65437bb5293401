package io.rdmasock.core.stream;

import java.nio.ByteBuffer;

/** Bytes on their way out. */
public interface Source {
    long remaining();

    /** Copies the next {@code length} bytes to {@code target} at {@code index}, and moves past them. */
    void moveTo(ByteBuffer target, int index, int length);
}
