package io.rdmasock.bindings;

import java.nio.ByteBuffer;

/** Zeroed native memory for the arguments of C calls. */
public final class Scratch implements AutoCloseable {
    private final ByteBuffer bytes;
    private final long address;

    public Scratch(int length) {
        bytes = Memory.allocate(length).put(0, new byte[length]);
        address = Memory.addressOf(bytes);
    }

    public static Scratch of(byte[] content) {
        Scratch scratch = new Scratch(content.length);
        scratch.bytes.put(0, content);
        return scratch;
    }

    public ByteBuffer bytes() {
        return bytes;
    }

    public long address() {
        return address;
    }

    @Override
    public void close() {
        LibC.C.free(address);
    }
}
