package io.rdmasock.agent.hooks;

import io.rdmasock.core.connection.Incoming;
import io.rdmasock.core.connection.Outgoing;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import sun.nio.ch.RdmaSockJdk;

/** Part of a byte array, for one read or write after another. Owned by the thread that has the JDK's lock for them. */
final class ArrayBytes implements Incoming, Outgoing {
    private static final byte[] NONE = new byte[0];

    private final FileDescriptor descriptor;
    private byte[] bytes = NONE;
    private int position;
    private int end;

    ArrayBytes(FileDescriptor descriptor) {
        this.descriptor = descriptor;
    }

    ArrayBytes of(byte[] array, int offset, int length) {
        bytes = array;
        position = offset;
        end = offset + length;
        return this;
    }

    /** The application's array must not stay reachable from here. */
    void release() {
        bytes = NONE;
    }

    @Override
    public long remaining() {
        return (long) end - position;
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        source.get(index, bytes, position, length);
        position += length;
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        target.put(index, bytes, position, length);
        position += length;
    }

    @Override
    public long readPlain() throws IOException {
        return RdmaSockJdk.read(descriptor, ByteBuffer.wrap(bytes, position, end - position));
    }

    @Override
    public long writePlain() throws IOException {
        int length = Math.min(end - position, BufferBytes.MAX_PLAIN_HEAP_WRITE);
        return RdmaSockJdk.write(descriptor, ByteBuffer.wrap(bytes, position, length));
    }
}
