package io.rdmasock.core.link.simulation;

import static io.rdmasock.core.link.simulation.Checks.forbid;

import io.rdmasock.core.link.Chunk;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;

/** Virtual time, seeded nonces, and small chunks that are counted. */
public final class SimulatedEnvironment implements Environment {
    private static final int CHUNK_BYTES = 1000;
    private static final int CHUNK_START = 24;

    private final Random random;

    private final Set<Chunk> out = new HashSet<>();

    public long now;
    public int chunksTaken;
    public long queuedBytes;
    public long maxQueuedBytes = Long.MAX_VALUE;

    /** Runs wherever a real stream allocates or copies, and may throw. */
    public Runnable faultPoint = () -> {};

    private final Runnable noFault = faultPoint;

    public SimulatedEnvironment(Random random) {
        this.random = random;
    }

    /** Whether errors are injected. One may lose a wake-up, which the next review makes up for. */
    public boolean hasFaults() {
        return !faultPoint.equals(noFault);
    }

    public int chunksOut() {
        return out.size();
    }

    @Override
    public long now() {
        return now;
    }

    @Override
    public void prepare() {
        faultPoint.run();
    }

    @Override
    public void randomize(Nonce nonce) {
        faultPoint.run();
        nonce.set(random.nextLong(), random.nextLong());
    }

    @Override
    public void countQueued(long bytes) {
        queuedBytes += bytes;
    }

    @Override
    public long queueRoom(long heldBytes) {
        return Math.max(0, Math.max(maxQueuedBytes - queuedBytes, 8 - heldBytes));
    }

    @Override
    public Chunk takeChunk() {
        faultPoint.run();
        Chunk chunk = new Chunk(ByteBuffer.allocate(CHUNK_START + CHUNK_BYTES), CHUNK_START, CHUNK_BYTES);
        out.add(chunk);
        chunksTaken++;
        return chunk;
    }

    @Override
    public void returnChunk(Chunk chunk) {
        forbid(!out.remove(chunk), "a chunk was returned twice");
        for (int i = chunk.dirtyBytes; i < chunk.length; i++) {
            forbid(chunk.memory.get(chunk.start + i) != 0, "payload lies where it would not be erased");
        }
    }
}
