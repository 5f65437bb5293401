package io.rdmasock.agent.socket;

import io.rdmasock.core.connection.ReadTarget;
import io.rdmasock.core.connection.SocketOperations;
import io.rdmasock.core.connection.WriteSource;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import sun.nio.ch.RdmaSockJdk;

/**
 * The application's memory for one read or write. An instance serves one call after another, so that calls allocate
 * nothing. It is owned by the thread that has the JDK's read or write lock.
 */
abstract class ApplicationBytes implements ReadTarget, WriteSource {
    /** Heap bytes are copied before each write to the kernel, however few it takes, so one attempt offers this many. */
    static final int MAX_PLAIN_HEAP_WRITE = 1 << 20;

    final FileDescriptor descriptor;
    private final SocketOperations operations;
    /** Read from an instance field, so that the class is initialized before the first call. */
    private final TransitBuffers transitBuffers = TransitBuffers.FOR_SOCKETS;

    ApplicationBytes(FileDescriptor descriptor, SocketOperations operations) {
        this.descriptor = descriptor;
        this.operations = operations;
    }

    /** Whether this call has sent or received any byte. */
    abstract boolean hasMoved();

    /** Copies up to {@code target.remaining()} of the next bytes without moving past them, and returns how many. */
    abstract int peek(ByteBuffer target);

    public abstract void skip(long count);

    public boolean allowsZeroCopy() {
        return false;
    }

    /** Whether some of the memory is a mapped file, which may have been truncated. */
    boolean isFileBacked() {
        return false;
    }

    /** Throws what a write to the kernel would if some of the remaining memory has gone. */
    void checkMemory() throws IOException {}

    /** Keeps a read out of memory that has gone. Throws what a read from the kernel would if no room is left. */
    void limitToIntactMemory() throws IOException {}

    /** Shows the application how far the call got. */
    void updatePositions() {}

    /** Reads up to {@code length} bytes from the TCP socket by way of a direct buffer. */
    final int readThroughTransit(int length) throws IOException {
        ByteBuffer transit = transitBuffers.borrow(length, 1, operations);
        try {
            int result = RdmaSockJdk.read(descriptor, transit);
            if (result > 0) {
                takeFrom(transit, 0, result);
            }
            return result;
        } finally {
            transitBuffers.giveBack(transit);
        }
    }

    @Override
    public long writePlain(int limit) throws IOException {
        return writeThroughTransit(limit);
    }

    /** Writes up to {@code length} bytes to the TCP socket by way of a direct buffer. */
    final int writeThroughTransit(int length) throws IOException {
        ByteBuffer transit = transitBuffers.borrow(Math.min(length, MAX_PLAIN_HEAP_WRITE), 1, operations);
        try {
            int result = RdmaSockJdk.write(descriptor, transit.limit(peek(transit)));
            skip(Math.max(result, 0));
            return result;
        } finally {
            transitBuffers.giveBack(transit);
        }
    }
}
