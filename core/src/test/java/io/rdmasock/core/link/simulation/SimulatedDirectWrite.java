package io.rdmasock.core.link.simulation;

import io.rdmasock.core.link.DirectSource;
import io.rdmasock.core.link.Source;
import java.nio.ByteBuffer;

/** A blocking write that may go without a copy. The application overwrites its buffer as soon as the write returns. */
public final class SimulatedDirectWrite implements Source, DirectSource {
    public final ByteBuffer bytes;
    public boolean isEnding;

    /** The bytes that the sender has copied while it took them. */
    public int copied;

    public SimulatedDirectWrite(ByteBuffer content) {
        bytes = ByteBuffer.allocate(content.remaining()).put(content).flip();
    }

    public void returned() {
        bytes.clear();
        while (bytes.hasRemaining()) {
            bytes.put((byte) 1);
        }
    }

    @Override
    public long remaining() {
        return bytes.remaining();
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        target.put(index, bytes, bytes.position(), length);
        copied += length;
        skip(length);
    }

    @Override
    public DirectSource direct() {
        return this;
    }

    @Override
    public ByteBuffer owner() {
        return bytes;
    }

    @Override
    public int indexInOwner() {
        return bytes.position();
    }

    @Override
    public void skip(long count) {
        bytes.position(bytes.position() + (int) count);
    }
}
