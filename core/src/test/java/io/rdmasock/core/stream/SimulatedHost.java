package io.rdmasock.core.stream;

import io.rdmasock.core.handshake.Nonce;
import java.nio.ByteBuffer;
import java.util.Random;

/** Virtual time, seeded nonces, and small chunks that are counted. */
final class SimulatedHost implements Host {
    private final Random random;

    long now;
    int chunksOut;
    int chunksTaken;

    SimulatedHost(Random random) {
        this.random = random;
    }

    @Override
    public long now() {
        return now;
    }

    /** The first byte is odd, and payload that a simulation sends alone is even: see docs/protocol.md, Limits. */
    @Override
    public Nonce nonce() {
        return new Nonce(random.nextLong() | 1, random.nextLong());
    }

    @Override
    public ByteBuffer takeChunk() {
        chunksOut++;
        chunksTaken++;
        return ByteBuffer.allocate(1000);
    }

    @Override
    public void returnChunk(ByteBuffer chunk) {
        chunksOut--;
    }
}
