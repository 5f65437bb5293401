package io.rdmasock.core.link.pump;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;

/** Control frames, oldest first. Its room is fixed, so adding allocates nothing. */
final class ControlQueue {
    private static final int WORDS = 4;

    private final long[] words = new long[WORDS * LinkStream.MAX_CONTROLS];
    private int oldest;
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    /** Returns false if the queue is full. */
    boolean add(FrameType type, long first, long second, long third) {
        if (size == LinkStream.MAX_CONTROLS) {
            return false;
        }
        int at = (oldest + WORDS * size) % words.length;
        words[at] = type.code;
        words[at + 1] = first;
        words[at + 2] = second;
        words[at + 3] = third;
        size++;
        return true;
    }

    ControlFrame removeTo(ControlFrame frame) {
        FrameType type = requireNonNull(FrameType.of((byte) words[oldest]));
        frame.set(type, words[oldest + 1], words[oldest + 2], words[oldest + 3]);
        oldest = (oldest + WORDS) % words.length;
        size--;
        return frame;
    }
}
