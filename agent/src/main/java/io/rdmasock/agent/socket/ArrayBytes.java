package io.rdmasock.agent.socket;

import io.rdmasock.core.connection.SocketOperations;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Part of a byte array. */
final class ArrayBytes extends ApplicationBytes {
    private static final byte[] NONE = new byte[0];

    private byte[] bytes = NONE;
    private int start;
    private int position;
    private int end;

    ArrayBytes(FileDescriptor descriptor, SocketOperations operations) {
        super(descriptor, operations);
    }

    ArrayBytes of(byte[] array, int offset, int length) {
        bytes = array;
        start = offset;
        position = offset;
        end = offset + length;
        return this;
    }

    /** Ends the call. The application's array must not stay reachable from here. */
    void release() {
        bytes = NONE;
    }

    @Override
    public long remaining() {
        return (long) end - position;
    }

    /** Only a Socket's streams write arrays. */
    @Override
    public boolean mayWait() {
        return true;
    }

    @Override
    boolean hasMoved() {
        return position != start;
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
    int peek(ByteBuffer target) {
        int length = Math.min(target.remaining(), end - position);
        target.put(0, bytes, position, length);
        return length;
    }

    @Override
    public void skip(long count) {
        position += (int) count;
    }

    @Override
    public long readPlain() throws IOException {
        return readThroughTransit(end - position);
    }

    @Override
    public long writePlain() throws IOException {
        return writeThroughTransit(end - position);
    }
}
