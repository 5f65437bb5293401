package io.rdmasock.core.protocol;

import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.util.Objects;

/** The control frames that wait for credits, oldest first. Its room is fixed, so adding allocates nothing. */
final class ControlQueue {
    /** A power of two, and well above the number at which the peer is found to have broken the protocol. */
    private static final int CAPACITY = 32;

    private static final int WORDS = 3;

    private final FrameType[] types = new FrameType[CAPACITY];
    private final long[] words = new long[WORDS * CAPACITY];
    private int oldest;
    private int size;

    int size() {
        return size;
    }

    void add(FrameType type, long first, long second, long third) {
        int slot = (oldest + Objects.checkIndex(size, CAPACITY)) & (CAPACITY - 1);
        types[slot] = type;
        words[WORDS * slot] = first;
        words[WORDS * slot + 1] = second;
        words[WORDS * slot + 2] = third;
        size++;
    }

    /** Removes the oldest frame, writes its body to the buffer, and returns its type. */
    FrameType removeTo(ByteBuffer body, int index) {
        int slot = oldest;
        for (int word = 0; word < WORDS; word++) {
            body.putLong(index + word * Long.BYTES, words[WORDS * slot + word]);
        }
        oldest = (slot + 1) & (CAPACITY - 1);
        size--;
        return types[slot];
    }
}
