package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.Memory;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Memory that a {@link BufferPool} has registered. The address and the remote key are secrets.
 *
 * @param isForeign whether the memory is the application's, and not whole pages that the pool has mapped
 */
record RegisteredBuffer(ByteBuffer memory, long address, long mr, int localKey, int remoteKey, boolean isForeign) {
    int pinnedBytes() {
        return Memory.pagesSpanned(address, memory.capacity());
    }

    /**
     * A later lease can have the address and keys of one that has ended, so only identity tells them apart. A record's own
     * method would also read the memory, which the application may have freed.
     */
    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    @Override
    public int hashCode() {
        return System.identityHashCode(this);
    }

    @Override
    public String toString() {
        return "RegisteredBuffer";
    }
}
