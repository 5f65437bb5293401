package io.rdmasock.core.common;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A map from file descriptors to objects. It is changed under its own lock, and read without it. */
public final class FdTable<T> {
    private static final int MIN_CAPACITY = 256;

    private volatile @Nullable Object[] entries = new Object[0];

    @SuppressWarnings("unchecked")
    public @Nullable T get(int fd) {
        @Nullable Object[] table = entries;
        return fd >= 0 && fd < table.length ? (T) table[fd] : null;
    }

    /** No entry has this descriptor or a higher one. */
    public int limit() {
        return entries.length;
    }

    /** Makes room, so that a later {@link #put} of this descriptor or a lower one allocates nothing. */
    public synchronized void reserve(int fd) {
        if (fd >= entries.length) {
            entries = Arrays.copyOf(entries, Math.max(MIN_CAPACITY, 2 * fd));
        }
    }

    /** Returns the entry that it replaced. */
    public synchronized @Nullable T put(int fd, T entry) {
        reserve(fd);
        return replace(fd, entry);
    }

    public synchronized @Nullable T remove(int fd) {
        return get(fd) == null ? null : replace(fd, null);
    }

    private @Nullable T replace(int fd, @Nullable T entry) {
        T before = get(fd);
        @Nullable Object[] table = entries;
        table[fd] = entry;
        // The volatile write publishes the entry to readers.
        entries = table;
        return before;
    }
}
