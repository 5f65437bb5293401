package io.rdmasock.core.link.pump;

import io.rdmasock.core.link.LinkLayout;

/** Tracks the free space in the peer's rendezvous buffer. Ranges are taken and given back in the same order. */
final class RendezvousRing {
    private static final int CACHE_LINE = 64;

    private final LinkLayout layout;
    private final int pageBytes;
    private int size;

    private int ranges;

    /** Where the newest range ends, and where the last one to be given back ended. */
    private int head;

    private int tail;

    RendezvousRing(LinkLayout layout) {
        this.layout = layout;
        pageBytes = layout.pageBytes();
    }

    /** Only while the ring is empty. */
    void resize(int bytes) {
        size = bytes;
    }

    int size() {
        return size;
    }

    boolean isEmpty() {
        return ranges == 0;
    }

    /** Where the next range starts, if it is to hold about {@code length} bytes. */
    int start(long length) {
        int alignment = length >= pageBytes ? pageBytes : Math.min(CACHE_LINE, pageBytes);
        int aligned = (head + alignment - 1) & -alignment;
        return !isWrapped() && (aligned == size || mayStartOver()) ? 0 : aligned;
    }

    /** With little in flight, a stream keeps to the start of a large buffer, which then stays in the CPU's cache. */
    private boolean mayStartOver() {
        return tail >= Math.max(layout.hotRendezvousBytes(), 2 * (head - tail));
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

    /** Makes the newest range longer. */
    void grow(int length) {
        head += length;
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
