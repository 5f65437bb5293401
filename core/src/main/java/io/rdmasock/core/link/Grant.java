package io.rdmasock.core.link;

import java.nio.ByteBuffer;

/** A buffer of this end's that the peer may write into. Its address and key are secrets. */
public record Grant(ByteBuffer memory, long address, int key) {
    @Override
    public String toString() {
        return "Grant";
    }
}
