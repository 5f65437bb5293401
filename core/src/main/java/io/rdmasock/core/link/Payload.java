package io.rdmasock.core.link;

import java.nio.ByteBuffer;

/** Bytes that are to be copied onto a link. */
public interface Payload {
    /** Copies the next {@code length} bytes to {@code target} at {@code index}, and moves past them. */
    void moveTo(ByteBuffer target, int index, int length);
}
