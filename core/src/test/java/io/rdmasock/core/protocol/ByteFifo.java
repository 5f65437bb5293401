package io.rdmasock.core.protocol;

import java.nio.ByteBuffer;

/** A socket buffer of the simulation. */
final class ByteFifo {
    private final byte[] bytes;
    private int size;

    ByteFifo(int capacity) {
        bytes = new byte[capacity];
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return size == 0;
    }

    void clear() {
        size = 0;
    }

    void add(ByteBuffer source, int index, int length) {
        source.get(index, bytes, size, length);
        size += length;
    }

    void moveTo(ByteBuffer target, int index, int length) {
        target.put(index, bytes, 0, length);
        drop(length);
    }

    private void drop(int length) {
        size -= length;
        System.arraycopy(bytes, length, bytes, 0, size);
    }
}
