package io.rdmasock.core.link;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A piece of a {@link ByteQueue}: {@link #length} bytes at {@link #start} in a larger buffer. Guarded by its holder.
 */
public final class Chunk {
    public final ByteBuffer memory;
    public final int start;
    public final int length;

    /** How many bytes from the start may hold payload, which has to be erased before another queue gets the chunk. */
    public int dirtyBytes;

    /** About how much of it has pages. Kept by the pool. */
    public int residentBytes;

    /** Links the chunks of a queue, or of a pool. */
    public @Nullable Chunk next;

    public Chunk(ByteBuffer memory, int start, int length) {
        this.memory = memory;
        this.start = start;
        this.length = length;
    }
}
