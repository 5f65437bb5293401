package io.rdmasock.core.link.pump;

/**
 * The numbers of some streams, oldest first, and each at most once. It holds no references, because the collector
 * charges for each one that is stored in an old object. Guarded by the {@link Pump}.
 */
final class StreamQueue {
    private final short[] numbers;
    private final boolean[] isQueued;
    private int oldest;

    /** Also read without the monitor, by a thread that has just held it and asks only about its own additions. */
    private int size;

    StreamQueue(int capacity) {
        numbers = new short[capacity];
        isQueued = new boolean[capacity];
    }

    int size() {
        return size;
    }

    void add(int number) {
        if (!isQueued[number]) {
            isQueued[number] = true;
            numbers[(oldest + size++) % numbers.length] = (short) number;
        }
    }

    int first() {
        return numbers[oldest];
    }

    int removeFirst() {
        int number = numbers[oldest];
        isQueued[number] = false;
        oldest = --size == 0 ? 0 : (oldest + 1) % numbers.length;
        return number;
    }
}
