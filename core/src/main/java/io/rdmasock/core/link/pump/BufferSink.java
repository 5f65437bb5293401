package io.rdmasock.core.link.pump;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.Sink;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Stands for the buffer of one read after another. Guarded by the {@link Pump}. */
final class BufferSink implements Sink {
    private @Nullable ByteBuffer buffer;

    BufferSink of(ByteBuffer target) {
        buffer = target;
        return this;
    }

    void release() {
        buffer = null;
    }

    @Override
    public long remaining() {
        return requireNonNull(buffer).remaining();
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        ByteBuffer target = requireNonNull(buffer);
        target.put(target.position(), source, index, length).position(target.position() + length);
    }
}
