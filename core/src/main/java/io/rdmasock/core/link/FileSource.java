package io.rdmasock.core.link;

import java.nio.ByteBuffer;

/** A part of a file that can be read straight into a link's buffer. */
public interface FileSource {
    long remaining();

    /** Reads and moves past up to {@code length} bytes. Returns 0 if none can be had without waiting for a disk. */
    int readInto(ByteBuffer target, int index, int length);
}
