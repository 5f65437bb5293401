package io.rdmasock.core.protocol;

import static io.rdmasock.core.wire.RecordLayout.MAX_HANDSHAKE_BYTES;
import static io.rdmasock.core.wire.RecordLayout.MAX_UNANSWERED_JOINS;

import java.nio.ByteBuffer;
import java.util.Objects;

/** The bodies of JOIN or ANSWER records, oldest first. Its room is fixed, so adding allocates nothing. */
final class HandshakeQueue {
    private final ByteBuffer bodies = ByteBuffer.allocate(MAX_UNANSWERED_JOINS * MAX_HANDSHAKE_BYTES);
    private final int[] numbers = new int[MAX_UNANSWERED_JOINS];
    private final int[] lengths = new int[MAX_UNANSWERED_JOINS];
    private int oldest;
    private int size;

    boolean isEmpty() {
        return size == 0;
    }

    void add(int number, ByteBuffer source, int index, int length) {
        int slot = (oldest + Objects.checkIndex(size, MAX_UNANSWERED_JOINS)) % MAX_UNANSWERED_JOINS;
        bodies.put(slot * MAX_HANDSHAKE_BYTES, source, index, Objects.checkIndex(length, MAX_HANDSHAKE_BYTES + 1));
        numbers[slot] = number;
        lengths[slot] = length;
        size++;
    }

    /** The sublink of the oldest entry. */
    int number() {
        return numbers[oldest];
    }

    int length() {
        return lengths[oldest];
    }

    /** Removes the oldest entry, and writes its body to the buffer. */
    void removeTo(ByteBuffer target, int index) {
        target.put(index, bodies, oldest * MAX_HANDSHAKE_BYTES, length());
        oldest = (oldest + 1) % MAX_UNANSWERED_JOINS;
        size--;
    }
}
