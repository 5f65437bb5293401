package io.rdmasock.core.engine;

import io.rdmasock.core.connection.ReadTarget;
import io.rdmasock.core.connection.WriteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The application's buffer for reads or writes on one socket. Owned by the thread that makes the call. */
public final class TestBuffer implements ReadTarget, WriteSource {
    public final ByteBuffer bytes;

    /** Runs before the connection or the kernel copies bytes, and may block or throw. */
    public Runnable beforeCopy = () -> {};

    private final TestSocket socket;

    TestBuffer(TestSocket socket, int capacity) {
        this.socket = socket;
        bytes = ByteBuffer.allocateDirect(capacity);
    }

    @Override
    public long readPlain() throws IOException {
        beforeCopy.run();
        return socket.receive(bytes);
    }

    @Override
    public long writePlain() throws IOException {
        beforeCopy.run();
        return socket.send(bytes);
    }

    @Override
    public boolean mayWait() {
        return true;
    }

    @Override
    public long writePlain(int limit) throws IOException {
        int end = bytes.limit();
        try {
            bytes.limit(bytes.position() + limit);
            return writePlain();
        } finally {
            bytes.limit(end);
        }
    }

    @Override
    public long remaining() {
        return bytes.remaining();
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        beforeCopy.run();
        bytes.put(bytes.position(), source, index, length).position(bytes.position() + length);
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        beforeCopy.run();
        target.put(index, bytes, bytes.position(), length);
        bytes.position(bytes.position() + length);
    }
}
