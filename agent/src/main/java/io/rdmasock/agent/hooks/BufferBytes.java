package io.rdmasock.agent.hooks;

import io.rdmasock.core.connection.Incoming;
import io.rdmasock.core.connection.Outgoing;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import sun.nio.ch.RdmaSockJdk;

/** One or several byte buffers, for one read or write after another. Owned like {@link ArrayBytes}. */
final class BufferBytes implements Incoming, Outgoing {
    /** The JDK copies all that it is offered of the heap on each attempt, however little the socket takes. */
    static final int MAX_PLAIN_HEAP_WRITE = 1 << 20;

    private static final ByteBuffer[] NONE = new ByteBuffer[0];
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final FileDescriptor descriptor;
    private ByteBuffer current = EMPTY;
    private ByteBuffer[] buffers = NONE;
    /** The buffers from here to {@link #end} follow the current one. */
    private int next;

    private int end;
    private long remaining;

    BufferBytes(FileDescriptor descriptor) {
        this.descriptor = descriptor;
    }

    BufferBytes of(ByteBuffer buffer) {
        current = buffer;
        next = 0;
        end = 0;
        remaining = buffer.remaining();
        return this;
    }

    BufferBytes of(ByteBuffer[] several, int offset, int length) {
        buffers = several;
        next = offset;
        end = offset + length;
        remaining = 0;
        for (int i = offset; i < end; i++) {
            remaining += several[i].remaining();
        }
        return this;
    }

    void release() {
        current = EMPTY;
        if (end != 0) {
            buffers = NONE;
        }
    }

    @Override
    public long remaining() {
        return remaining;
    }

    /** Returns the first buffer that has something left. */
    private ByteBuffer head() {
        while (!current.hasRemaining() && next < end) {
            current = buffers[next++];
        }
        if (!current.hasRemaining()) {
            throw new IllegalStateException("a buffer was changed, or given twice, during a read or write");
        }
        return current;
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        for (int done = 0, step; done < length; done += step) {
            ByteBuffer head = head();
            int position = head.position();
            step = Math.min(length - done, head.remaining());
            head.put(position, source, index + done, step).position(position + step);
        }
        remaining -= length;
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        for (int done = 0, step; done < length; done += step) {
            ByteBuffer head = head();
            int position = head.position();
            step = Math.min(length - done, head.remaining());
            target.put(index + done, head, position, step);
            head.position(position + step);
        }
        remaining -= length;
    }

    @Override
    public long readPlain() throws IOException {
        ByteBuffer head = head();
        return counted(
                next == end
                        ? RdmaSockJdk.read(descriptor, head)
                        : RdmaSockJdk.read(descriptor, buffers, next - 1, end - next + 1));
    }

    @Override
    public long writePlain() throws IOException {
        ByteBuffer last = head();
        int count = 1;
        long heapRoom = MAX_PLAIN_HEAP_WRITE - heapBytes(last);
        while (heapRoom > 0 && next + count <= end) {
            last = buffers[next + count++ - 1];
            heapRoom -= heapBytes(last);
        }
        int limit = last.limit();
        last.limit(limit + (int) Math.min(0, heapRoom));
        try {
            return counted(
                    count == 1
                            ? RdmaSockJdk.write(descriptor, last)
                            : RdmaSockJdk.write(descriptor, buffers, next - 1, count));
        } finally {
            last.limit(limit);
        }
    }

    private static long heapBytes(ByteBuffer buffer) {
        return buffer.isDirect() ? 0 : buffer.remaining();
    }

    private long counted(long result) {
        remaining -= Math.max(result, 0);
        return result;
    }
}
