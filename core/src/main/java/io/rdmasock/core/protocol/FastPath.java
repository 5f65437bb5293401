package io.rdmasock.core.protocol;

import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sink;
import java.nio.ByteBuffer;

/**
 * Reads for a stream that has the flag {@link StreamFlags#FAST_PATH}: both directions are on the link, and nothing is
 * queued or under way. Its short writes go to {@link LinkStream#tryWrite}. Most reads and writes end there, which keeps
 * the compiled code of the busy path small.
 *
 * <p>After a result other than {@link #SLOW_PATH}, the only flag that can have changed is {@link StreamFlags#READABLE}.
 * After {@link #SLOW_PATH}, the holder makes the same call on the {@link StreamProtocol}.
 */
public final class FastPath {
    public static final int SLOW_PATH = -20;

    private FastPath() {}

    /** Returns a count of bytes, {@link StreamProtocol#WOULD_BLOCK} or {@link #SLOW_PATH}. */
    public static long read(LinkStream link, Sink sink) {
        long room = sink.remaining();
        return gather(link, room) ? orWouldBlock(link.read(sink, room)) : SLOW_PATH;
    }

    /** Does the same without a {@link Sink}. The buffer's memory must not be able to go away. */
    public static long read(LinkStream link, ByteBuffer buffer) {
        return gather(link, buffer.remaining()) ? orWouldBlock(link.read(buffer)) : SLOW_PATH;
    }

    /**
     * With enough at hand, a look at shared memory would only pull away the cache line that the peer is writing. A look
     * at a device has most often just found the bytes, and another would delay them.
     */
    private static boolean gather(LinkStream link, long room) {
        return link.unread() >= (link.sharesMemory ? room : 1) || poll(link);
    }

    /** Returns false if the stream has to be polled on the slow path. */
    public static boolean poll(LinkStream link) {
        link.tryPoll();
        return !link.needsAttention();
    }

    private static long orWouldBlock(long count) {
        return count > 0 ? count : StreamProtocol.WOULD_BLOCK;
    }
}
