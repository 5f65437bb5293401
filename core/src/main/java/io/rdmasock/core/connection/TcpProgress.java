package io.rdmasock.core.connection;

import java.util.concurrent.TimeUnit;

/**
 * How far a connection had come on TCP at some time, in both directions together.
 *
 * @param carried the bytes that this end had read and written
 * @param waiting the bytes that its kernel held, unread or unsent
 */
public record TcpProgress(long time, long carried, long waiting) {
    public static final TcpProgress NONE = new TcpProgress(0, 0, 0);

    /**
     * A fast stream fills TCP's buffers too, but gets through them in this time. A longer one would miss slow readers,
     * whose own kernel may hold only a few reads while the writer's holds the rest.
     */
    private static final long KEEPING_UP_NANOS = TimeUnit.MILLISECONDS.toNanos(10);

    /** Whether the waiting bytes will take long at the pace since an earlier time. */
    public boolean isReaderBehind(TcpProgress earlier) {
        return (double) waiting * (time - earlier.time) > (double) (carried - earlier.carried) * KEEPING_UP_NANOS;
    }
}
