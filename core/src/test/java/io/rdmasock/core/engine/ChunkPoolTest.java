package io.rdmasock.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.Chunk;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ChunkPoolTest {
    /** More than one mapping holds, and far more than keep their pages. */
    private static final int CHUNKS = 1200;

    private static final int USED_BYTES = 5000;

    @Test
    void aChunkNeverShowsItsEarlierUsersBytes() {
        ChunkPool pool = new ChunkPool();
        byte[] secret = new byte[USED_BYTES];
        Arrays.fill(secret, (byte) 'x');
        Set<Chunk> seen = new HashSet<>();
        for (int round = 0; round < 3; round++) {
            Set<Chunk> taken = new HashSet<>();
            for (int i = 0; i < CHUNKS; i++) {
                Chunk chunk = pool.take();
                assertThat(taken.add(chunk)).isTrue();
                assertThat(chunk.memory.slice(chunk.start, USED_BYTES)).isEqualTo(ByteBuffer.allocate(USED_BYTES));
                chunk.memory.put(chunk.start, secret);
                chunk.dirtyBytes = USED_BYTES;
            }
            taken.forEach(pool::giveBack);
            seen.addAll(taken);
        }
        assertThat(seen).as("chunks are used again").hasSize(CHUNKS);
    }
}
