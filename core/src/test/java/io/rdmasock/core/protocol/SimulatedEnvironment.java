package io.rdmasock.core.protocol;

import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Random;
import java.util.Set;

/** Virtual time, seeded nonces, and small chunks that are counted. */
final class SimulatedEnvironment implements Environment {
    private static final int CHUNK_BYTES = 1000;
    private static final int CHUNK_START = 24;

    private final Random random;
    private final int chunkBytes;
    private final Set<Chunk> out = new HashSet<>();

    long now;
    int chunksTaken;
    long queuedBytes;
    long maxQueuedBytes = Long.MAX_VALUE;

    /** Runs wherever a real stream allocates or copies, and may throw. */
    Runnable faultPoint = () -> {};

    SimulatedEnvironment(Random random) {
        this(random, CHUNK_BYTES);
    }

    SimulatedEnvironment(Random random, int chunkBytes) {
        this.chunkBytes = chunkBytes;
        this.random = random;
    }

    int chunksOut() {
        return out.size();
    }

    int dirtyBytes() {
        return out.stream().mapToInt(chunk -> chunk.dirtyBytes).sum();
    }

    @Override
    public void trimChunk(Chunk chunk, int keptBytes) {
        chunk.memory.put(chunk.start + keptBytes, new byte[chunk.length - keptBytes]);
        chunk.dirtyBytes = keptBytes;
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
        Chunk chunk = new Chunk(ByteBuffer.allocate(CHUNK_START + chunkBytes), CHUNK_START, chunkBytes);
        out.add(chunk);
        chunksTaken++;
        return chunk;
    }

    @Override
    public void returnChunk(Chunk chunk) {
        Simulation.forbid(!out.remove(chunk), "a chunk was returned twice");
        for (int i = chunk.dirtyBytes; i < chunk.length; i++) {
            Simulation.forbid(chunk.memory.get(chunk.start + i) != 0, "payload lies where it would not be erased");
        }
    }
}
