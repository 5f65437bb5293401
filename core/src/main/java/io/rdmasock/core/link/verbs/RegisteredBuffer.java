package io.rdmasock.core.link.verbs;

import java.nio.ByteBuffer;

/** Whole pages that a {@link BufferPool} has leased out. The address and the remote key are secrets. */
record RegisteredBuffer(ByteBuffer memory, long address, long mr, int localKey, int remoteKey) {
    @Override
    public String toString() {
        return "RegisteredBuffer";
    }
}
