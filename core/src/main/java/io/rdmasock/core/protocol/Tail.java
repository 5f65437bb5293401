package io.rdmasock.core.protocol;

import java.nio.ByteBuffer;
import java.util.zip.Checksum;

/** The latest bytes of one direction of a TCP stream, as far as they have passed through the agent. */
final class Tail {
    static final int CAPACITY = 256;

    /** Filled from the end. */
    private final ByteBuffer bytes = ByteBuffer.allocate(CAPACITY);

    private int length;

    /** The stream's offset behind the last byte. */
    private long end;

    /** Adds bytes that start at this offset of the stream. */
    void add(long offset, ByteBuffer source, int index, int count) {
        int added = Math.min(count, CAPACITY);
        bytes.put(0, bytes, added, CAPACITY - added).put(CAPACITY - added, source, index + count - added, added);
        length = Math.min(CAPACITY, lengthUpTo(offset) + added);
        end = offset + count;
    }

    /** How many of the bytes just before this offset are here. */
    int lengthUpTo(long offset) {
        return offset == end ? length : 0;
    }

    void copyFrom(Tail other) {
        bytes.put(0, other.bytes, 0, CAPACITY);
        length = other.length;
        end = other.end;
    }

    void addLastTo(Checksum digest, int count) {
        digest.update(bytes.array(), CAPACITY - count, count);
    }
}
