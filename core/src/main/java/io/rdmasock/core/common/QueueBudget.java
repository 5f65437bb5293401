package io.rdmasock.core.common;

import java.util.concurrent.atomic.AtomicLong;

/**
 * The bytes that the process holds outside links, and the {@code max-queued} bound on them. Safe for any thread.
 *
 * <p>Some bytes have to be queued whatever the count is, such as those of a link that ends. So queues that have a
 * choice leave a quarter of the bound free, and no link is made while the count is above it.
 */
public final class QueueBudget {
    /** One connection's small messages do not suffer for the backlog of others. */
    private static final long ALWAYS_ALLOWED_BYTES = 16 << 10;

    private final long limit;
    private final AtomicLong used = new AtomicLong();

    public QueueBudget(long limit) {
        this.limit = limit;
    }

    public long limit() {
        return limit;
    }

    public long used() {
        return used.get();
    }

    /** A negative number gives bytes back. */
    public void add(long bytes) {
        used.addAndGet(bytes);
    }

    /** How many more bytes a queue that holds this many may choose to take. */
    public long room(long heldBytes) {
        return Math.max(0, Math.max(limit - limit / 4 - used.get(), ALWAYS_ALLOWED_BYTES - heldBytes));
    }

    public boolean isExceeded() {
        return used.get() > limit;
    }
}
