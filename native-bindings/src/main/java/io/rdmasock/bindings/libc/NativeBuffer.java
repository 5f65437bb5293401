package io.rdmasock.bindings.libc;

import java.nio.ByteBuffer;

/** Zeroed native memory for the arguments of C calls. One thread at a time may close it. */
public final class NativeBuffer implements AutoCloseable {
    private final ByteBuffer bytes;
    private final long address;
    private boolean isClosed;

    public NativeBuffer(int length) {
        bytes = Memory.allocate(length);
        address = Memory.addressOf(bytes);
    }

    public static NativeBuffer of(byte[] content) {
        NativeBuffer buffer = new NativeBuffer(content.length);
        buffer.bytes.put(0, content);
        return buffer;
    }

    public ByteBuffer bytes() {
        return bytes;
    }

    public long address() {
        return address;
    }

    /** A second call does nothing. */
    @Override
    public void close() {
        if (!isClosed) {
            isClosed = true;
            LibC.C.free(address);
        }
    }
}
