package io.rdmasock.core.engine;

import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.NativeBuffer;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.link.Chunk;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.wire.Nonce;
import org.jspecify.annotations.Nullable;

/** The real clock, randomness and memory. Safe for any thread. */
final class SystemEnvironment implements Environment {
    private final ChunkPool chunks = new ChunkPool();
    private final QueueBudget budget;

    /** Null until the first link, as it needs native code. Guarded by this. */
    private @Nullable NativeBuffer randomBytes;

    SystemEnvironment(QueueBudget budget) {
        this.budget = budget;
    }

    @Override
    public long now() {
        return Clock.now();
    }

    @Override
    public synchronized void prepare() {
        chunks.reserve();
        if (randomBytes == null) {
            randomBytes = new NativeBuffer(Nonce.BYTES);
        }
    }

    /** Not by SecureRandom, which would set up the security providers before the application has chosen them. */
    @Override
    public synchronized void randomize(Nonce nonce) {
        NativeBuffer random = requireNonNull(randomBytes);
        if (LibC.C.getrandom(random.address(), Nonce.BYTES, 0) != Nonce.BYTES) {
            throw new IllegalStateException("getrandom: " + Errno.text(Errno.last()));
        }
        nonce.readFrom(random.bytes(), 0);
    }

    @Override
    public Chunk takeChunk() {
        return chunks.take();
    }

    @Override
    public void returnChunk(Chunk chunk) {
        chunks.giveBack(chunk);
    }

    @Override
    public void countQueued(long bytes) {
        budget.add(bytes);
    }

    @Override
    public long queueRoom(long heldBytes) {
        return budget.room(heldBytes);
    }
}
