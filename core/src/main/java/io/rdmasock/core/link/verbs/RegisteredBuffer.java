package io.rdmasock.core.link.verbs;

import io.rdmasock.bindings.libc.Memory;
import java.nio.ByteBuffer;

/**
 * Memory that a {@link BufferPool} has registered. The address and the remote key are secrets.
 *
 * @param isForeign whether the memory is the application's, and not whole pages that the pool has mapped
 */
record RegisteredBuffer(ByteBuffer memory, long address, long mr, int localKey, int remoteKey, boolean isForeign) {
    int pinnedBytes() {
        return Memory.pagesSpanned(address, memory.capacity());
    }

    @Override
    public String toString() {
        return "RegisteredBuffer";
    }
}
