package io.rdmasock.core.stress;

import io.rdmasock.core.link.Chunk;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** Small chunks, and a clock on which every time-out of a move has passed by the next look. */
public final class StressEnvironment implements Environment {
    private static final int CHUNK_BYTES = 64;

    private final AtomicLong nanos = new AtomicLong();

    @Override
    public long now() {
        return nanos.addAndGet(TimeUnit.SECONDS.toNanos(1));
    }

    @Override
    public void prepare() {}

    @Override
    public void randomize(Nonce nonce) {
        nonce.set(
                ThreadLocalRandom.current().nextLong(),
                ThreadLocalRandom.current().nextLong());
    }

    @Override
    public void countQueued(long bytes) {}

    @Override
    public long queueRoom(long heldBytes) {
        return Long.MAX_VALUE;
    }

    @Override
    public Chunk takeChunk() {
        return new Chunk(ByteBuffer.allocate(CHUNK_BYTES), 0, CHUNK_BYTES);
    }

    @Override
    public void returnChunk(Chunk chunk) {}
}
