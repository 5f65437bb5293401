package io.rdmasock.core.link;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A queue of bytes that allocates nothing on the heap, and holds no chunk of the pool's while it is empty. */
@SuppressWarnings("ReferenceEquality")
public final class ByteQueue implements Source, Sink {
    private final Environment environment;

    /** The queue's own small chunk, with which it starts each time that it has been empty. */
    private final @Nullable Chunk home;

    private @Nullable Chunk first;
    private @Nullable Chunk last;

    /** Where the bytes start in the first chunk. */
    private int head;

    /** Where the bytes end in the last chunk. */
    private int tail;

    private long size;

    public ByteQueue(Environment environment) {
        this.environment = environment;
        home = null;
    }

    /** For a queue that often holds a few bytes. Those then need no lock of the pool's, and no work of the collector's. */
    public ByteQueue(Environment environment, int homeBytes) {
        this.environment = environment;
        home = new Chunk(ByteBuffer.allocate(homeBytes), 0, homeBytes);
        first = home;
        last = home;
    }

    public boolean isEmpty() {
        return size == 0;
    }

    /** How many bytes are queued. As a sink, the queue has no limit. */
    @Override
    public long remaining() {
        return size;
    }

    /** How many more bytes may be queued where there is a choice. */
    public long room() {
        return environment.queueRoom(size);
    }

    @Override
    public void takeFrom(ByteBuffer source, int index, int length) {
        for (int done = 0, step; done < length; done += step) {
            Chunk chunk = lastWithRoom();
            step = claim(chunk, length - done);
            chunk.memory.put(chunk.start + tail, source, index + done, step);
            grow(chunk, step);
        }
    }

    /** Returns how many bytes, at least one, can now be added with no call that may lack memory. */
    public int makeRoom() {
        return lastWithRoom().length - tail;
    }

    public void add(Source source, long length) {
        for (long done = 0; done < length; ) {
            Chunk chunk = lastWithRoom();
            int step = claim(chunk, length - done);
            source.moveTo(chunk.memory, chunk.start + tail, step);
            grow(chunk, step);
            done += step;
        }
    }

    /** A socket. A negative result is an error. */
    public interface Io {
        int read(ByteBuffer target, int index, int length);

        int write(ByteBuffer source, int index, int length);
    }

    /** Makes one read of at most {@code limit} bytes, and returns its result. */
    public int readFrom(Io tcp, long limit) {
        Chunk chunk = lastWithRoom();
        int result = tcp.read(chunk.memory, chunk.start + tail, claim(chunk, limit));
        grow(chunk, Math.max(result, 0));
        releaseIfEmpty();
        return result;
    }

    @Override
    public void moveTo(ByteBuffer target, int index, int length) {
        for (int done = 0, step; done < length; done += step) {
            Chunk chunk = requireNonNull(first);
            step = Math.min(length - done, bytesIn(chunk));
            target.put(index + done, chunk.memory, chunk.start + head, step);
            shrink(chunk, step);
        }
    }

    /** Moves up to {@code limit} bytes, and returns how many. */
    public long drainTo(Sink sink, long limit) {
        long length = Math.min(size, limit);
        for (long done = 0; done < length; ) {
            Chunk chunk = requireNonNull(first);
            int step = (int) Math.min(length - done, bytesIn(chunk));
            sink.takeFrom(chunk.memory, chunk.start + head, step);
            shrink(chunk, step);
            done += step;
        }
        return length;
    }

    /** Makes one write, and returns its result. The queue must not be empty. */
    public int writeTo(Io tcp) {
        Chunk chunk = requireNonNull(first);
        int result = tcp.write(chunk.memory, chunk.start + head, bytesIn(chunk));
        shrink(chunk, Math.max(result, 0));
        return result;
    }

    /** Also safe after another method has thrown. */
    public void clear() {
        resize(-size);
        releaseIfEmpty();
    }

    private Chunk lastWithRoom() {
        Chunk chunk = last;
        if (chunk != null && tail < chunk.length) {
            return chunk;
        }
        Chunk fresh = environment.takeChunk();
        if (chunk == null) {
            first = fresh;
        } else {
            chunk.next = fresh;
        }
        last = fresh;
        tail = 0;
        return fresh;
    }

    /** Returns how many of the wanted bytes fit. They count as dirty before the copy, which could throw half-way. */
    private int claim(Chunk chunk, long wanted) {
        int length = (int) Math.min(wanted, chunk.length - tail);
        chunk.dirtyBytes = tail + length;
        return length;
    }

    private int bytesIn(Chunk firstChunk) {
        return (int) Math.min(size, firstChunk.length - head);
    }

    private void grow(Chunk lastChunk, int length) {
        tail += length;
        resize(length);
        lastChunk.dirtyBytes = tail;
    }

    private void shrink(Chunk firstChunk, int length) {
        head += length;
        resize(-length);
        if (head == firstChunk.length && size > 0) {
            release(firstChunk);
        }
        releaseIfEmpty();
    }

    private void resize(long change) {
        environment.countQueued(change);
        size += change;
    }

    private void releaseIfEmpty() {
        if (size > 0) {
            return;
        }
        while (first != null && (first != home || last != home)) {
            release(first);
        }
        if (first != home) {
            first = home;
            last = home;
        }
        head = 0;
        tail = 0;
    }

    /** The chunk leaves the queue before it is returned, so that an error in between can't return it twice. */
    private void release(Chunk firstChunk) {
        first = firstChunk.next;
        if (first == null) {
            last = null;
        }
        head = 0;
        if (firstChunk == home) {
            firstChunk.next = null;
        } else {
            environment.returnChunk(firstChunk);
        }
    }
}
