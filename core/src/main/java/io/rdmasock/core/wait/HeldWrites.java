package io.rdmasock.core.wait;

import io.rdmasock.core.common.NotInlined;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/**
 * Knows for each thread the link on which it has held a write back, so that the write goes out before that thread can wait
 * for an answer. Threads may share an entry, and then only one of them holds writes at a time. Safe for any thread, and
 * allocates nothing.
 */
public final class HeldWrites {
    /** Its users keep it in a constant, so that this class is initialised with theirs and not on a full stack. */
    public static final HeldWrites OF_PROCESS = new HeldWrites();

    public static final int NO_ENTRY = -1;

    private static final int ENTRIES = 256;

    private final AtomicReferenceArray<@Nullable Runnable> flushes = new AtomicReferenceArray<>(ENTRIES);

    private HeldWrites() {}

    private static int ownEntry() {
        return (int) Thread.currentThread().getId() & (ENTRIES - 1);
    }

    /** Has the calling thread run the action once. Returns its entry, or {@link #NO_ENTRY} if that has another. */
    @SuppressWarnings("ReferenceEquality")
    public int add(Runnable flush) {
        int entry = ownEntry();
        return flushes.get(entry) == flush || flushes.compareAndSet(entry, null, flush) ? entry : NO_ENTRY;
    }

    public void remove(int entry, Runnable flush) {
        flushes.compareAndSet(entry, flush, null);
    }

    /** To be called before a read, a select or a close, with no link's monitor held. */
    public void flush() {
        Runnable flush = flushes.get(ownEntry());
        if (flush != null) {
            run(flush);
        }
    }

    @NotInlined
    private static void run(Runnable flush) {
        flush.run();
    }
}
