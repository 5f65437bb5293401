package io.rdmasock.core.protocol;

import static io.rdmasock.core.wire.RecordLayout.MAX_SUBLINKS;

/**
 * The numbers of some sublinks, oldest first, and each at most once. It holds no references, because the collector
 * charges for each one that is stored in an old object. Guarded by the {@link Multiplexer}.
 */
final class SublinkQueue {
    private final short[] numbers = new short[MAX_SUBLINKS];
    private final boolean[] isQueued = new boolean[MAX_SUBLINKS];
    private int oldest;

    /** Also read without the monitor, by a thread that has just held it and asks only about its own additions. */
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    void add(int number) {
        if (!isQueued[number]) {
            isQueued[number] = true;
            numbers[(oldest + size++) % MAX_SUBLINKS] = (short) number;
        }
    }

    int first() {
        return numbers[oldest];
    }

    int removeFirst() {
        int number = numbers[oldest];
        isQueued[number] = false;
        oldest = --size == 0 ? 0 : (oldest + 1) % MAX_SUBLINKS;
        return number;
    }
}
