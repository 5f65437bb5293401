package io.rdmasock.core.stream;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** A queue of bytes that holds no memory while it is empty. */
final class ByteQueue implements Source, Sink {
    private final Host host;
    private final ArrayDeque<ByteBuffer> chunks = new ArrayDeque<>(0);

    /** Where the bytes start in the first chunk, and end in the last. */
    private int head;

    private int tail;
    private long size;

    ByteQueue(Host host) {
        this.host = host;
    }

    boolean isEmpty() {
        return size == 0;
    }

    /** How many bytes are queued. As a sink, the queue has no limit. */
    @Override
    public long remaining() {
        return size;
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        for (int done = 0, step; done < length; done += step) {
            ByteBuffer last = lastWithRoom();
            step = Math.min(length - done, last.capacity() - tail);
            last.put(tail, source, index + done, step);
            grow(step);
        }
    }

    void add(ByteBuffer whole) {
        takeFrom(whole, 0, whole.capacity());
    }

    void add(Source source, long length) {
        try {
            for (long done = 0, step; done < length; done += step) {
                ByteBuffer last = lastWithRoom();
                step = Math.min(length - done, last.capacity() - tail);
                source.moveTo(last, tail, (int) step);
                grow((int) step);
            }
        } finally {
            releaseIfEmpty();
        }
    }

    /** One read of at most {@code limit} bytes; returns its result. */
    int readFrom(Wire wire, long limit) {
        ByteBuffer last = lastWithRoom();
        int result = wire.read(last, tail, (int) Math.min(limit, last.capacity() - tail));
        grow(Math.max(result, 0));
        releaseIfEmpty();
        return result;
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        for (int done = 0, step; done < length; done += step) {
            step = Math.min(length - done, firstLength());
            target.put(index + done, chunks.getFirst(), head, step);
            shrink(step);
        }
    }

    long drainTo(Sink sink) {
        long length = Math.min(size, sink.remaining());
        for (long done = 0, step; done < length; done += step) {
            step = Math.min(length - done, firstLength());
            sink.takeFrom(chunks.getFirst(), head, (int) step);
            shrink((int) step);
        }
        return length;
    }

    /** One write; returns its result. The queue must not be empty. */
    int writeTo(Wire wire) {
        int result = wire.write(chunks.getFirst(), head, firstLength());
        shrink(Math.max(result, 0));
        return result;
    }

    void clear() {
        size = 0;
        releaseIfEmpty();
    }

    private ByteBuffer lastWithRoom() {
        ByteBuffer last = chunks.peekLast();
        if (last == null || tail == last.capacity()) {
            last = host.takeChunk();
            chunks.addLast(last);
            tail = 0;
        }
        return last;
    }

    private int firstLength() {
        return (int) Math.min(size, chunks.getFirst().capacity() - head);
    }

    private void grow(int length) {
        tail += length;
        size += length;
    }

    private void shrink(int length) {
        head += length;
        size -= length;
        if (head == chunks.getFirst().capacity()) {
            host.returnChunk(chunks.removeFirst());
            head = 0;
        }
        releaseIfEmpty();
    }

    private void releaseIfEmpty() {
        if (size == 0) {
            while (!chunks.isEmpty()) {
                host.returnChunk(chunks.removeFirst());
            }
            head = 0;
        }
    }
}
