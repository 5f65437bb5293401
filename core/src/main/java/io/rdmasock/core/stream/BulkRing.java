package io.rdmasock.core.stream;

import io.rdmasock.core.link.Geometry;

/** The sender's account of the peer's rendezvous buffer: ranges are taken and given back in the same order. */
final class BulkRing {
    private static final int CACHE_LINE = 64;

    private final int size;
    private final int pageBytes;

    private int ranges;

    /** Where the newest range ends, and where the last one to be given back ended. */
    private int head;

    private int tail;

    BulkRing(Geometry geometry) {
        size = geometry.bulkBytes();
        pageBytes = geometry.pageBytes();
    }

    /** Where the next range starts, if it is to hold about {@code length} bytes. */
    int start(long length) {
        int alignment = length >= pageBytes ? pageBytes : Math.min(CACHE_LINE, pageBytes);
        int aligned = (head + alignment - 1) & -alignment;
        return aligned == size && !isWrapped() ? 0 : aligned;
    }

    int roomAt(int start) {
        return isWrapped() || start < head ? Math.max(0, tail - start) : size - start;
    }

    boolean hasRoom() {
        return roomAt(start(pageBytes)) > 0;
    }

    void take(int start, int length) {
        head = start + length;
        ranges++;
    }

    void giveBack(int start, int length) {
        tail = start + length;
        if (--ranges == 0) {
            // Starting over keeps request-and-response traffic on the same few pages.
            head = 0;
            tail = 0;
        }
    }

    private boolean isWrapped() {
        return ranges > 0 && head <= tail;
    }
}
