package io.rdmasock.core.link.verbs;

import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.link.ZeroCopyWriter;
import io.rdmasock.core.wire.LinkRefusedException;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the application's direct buffers registered for one link, for local reading only. Guarded by the link's
 * monitor.
 *
 * <p>An entry belongs to a buffer object and never to an address: a registration goes on sending the old pages after
 * their addresses have been freed and used again. The cache keeps no buffer alive.
 */
final class RegistrationCache implements ZeroCopyWriter {
    private static final int MAX_ENTRIES = 16;

    private static final int MAX_BUFFER_BYTES = 1 << 30;

    /** A minute, or ten seconds while memory is short. */
    private static final int MAX_IDLE_REVIEWS = 240;

    private static final int MAX_IDLE_REVIEWS_IF_SHORT = 40;

    /** This part of {@code max-pinned} is left to the links themselves. */
    private static final int RESERVED_PART = 4;

    /** Where the peer's buffer is. */
    interface Target {
        void prepareWrite(long address, int localKey, int offset, int length);
    }

    private static final class Entry {
        final WeakReference<ByteBuffer> owner;

        /** Null until the buffer's second write. Registering a buffer that is used once costs more than its copy. */
        @Nullable
        RegisteredBuffer registered;

        boolean wasRefused;
        int idleReviews;

        Entry(ByteBuffer owner) {
            this.owner = new WeakReference<>(owner);
        }
    }

    private final BufferPool pool;
    private final Quota pinned;
    private final WorkRequests requests;
    private final Target target;

    /** The most recently used is the last. */
    private final List<Entry> entries = new ArrayList<>(MAX_ENTRIES);

    private @Nullable RegisteredBuffer selected;
    private long registrations;

    RegistrationCache(BufferPool pool, Quota pinned, WorkRequests requests, Target target) {
        this.pool = pool;
        this.pinned = pinned;
        this.requests = requests;
        this.target = target;
    }

    @Override
    public @Nullable ByteBuffer select(ByteBuffer owner) {
        try {
            Entry entry = remove(owner);
            if (entry == null) {
                add(new Entry(owner));
                return null;
            }
            add(entry);
            if (entry.registered == null && !entry.wasRefused) {
                register(entry, owner);
            }
            selected = entry.registered;
            return selected == null ? null : selected.memory();
        } catch (OutOfMemoryError heapFull) {
            // The copy needs no heap.
            return null;
        }
    }

    private @Nullable Entry remove(ByteBuffer owner) {
        for (int i = 0; i < entries.size(); i++) {
            if (entries.get(i).owner.refersTo(owner)) {
                return entries.remove(i);
            }
        }
        return null;
    }

    private void add(Entry entry) {
        if (entries.size() == MAX_ENTRIES) {
            evict(0);
        }
        entry.idleReviews = entry.wasRefused ? entry.idleReviews : 0;
        entries.add(entry);
    }

    /** A refusal holds until the entry has aged out, so that no write repeats a registration that fails. */
    private void register(Entry entry, ByteBuffer owner) {
        entry.wasRefused = true;
        if (owner.capacity() > MAX_BUFFER_BYTES
                || pinned.used() + owner.capacity() > pinned.limit() - pinned.limit() / RESERVED_PART) {
            Log.once(
                    "zero-copy",
                    "a buffer of " + (owner.capacity() >> 10) + " KiB is copied despite zero-copy, since "
                            + "registering it would take most of the locked memory; " + BufferPool.remedy());
            return;
        }
        try {
            entry.registered = pool.registerForeign(Memory.view(Memory.addressOf(owner), owner.capacity()));
            entry.wasRefused = false;
            registrations++;
        } catch (LinkRefusedException refusal) {
            Log.once("zero-copy", "a buffer is copied despite zero-copy: " + refusal.getMessage());
        }
    }

    @Override
    public void post(int offset, int length, int index) {
        RegisteredBuffer source = requireNonNull(selected);
        Objects.checkFromIndexSize(index, length, source.memory().capacity());
        target.prepareWrite(source.address() + index, source.localKey(), offset, length);
        requests.awaitNextSend();
    }

    @Override
    public boolean isDeviceDone() {
        return requests.hasAwaitedSendCompleted();
    }

    @Override
    public void deselect() {
        selected = null;
    }

    @Override
    public long registrations() {
        return registrations;
    }

    /** Drops the buffers that were collected or have not been used lately. To be called four times a second. */
    void review(boolean isMemoryShort) {
        int mostReviews = isMemoryShort ? MAX_IDLE_REVIEWS_IF_SHORT : MAX_IDLE_REVIEWS;
        for (int i = entries.size() - 1; i >= 0; i--) {
            Entry entry = entries.get(i);
            if (selected != null && selected.equals(entry.registered)) {
                continue;
            }
            if (++entry.idleReviews > mostReviews || entry.owner.refersTo(null)) {
                evict(i);
            }
        }
    }

    /** No work request may still name a buffer. A second call does nothing. */
    void close() {
        while (!entries.isEmpty()) {
            evict(0);
        }
    }

    private void evict(int index) {
        RegisteredBuffer registered = entries.get(index).registered;
        if (registered != null) {
            pool.giveBack(registered);
        }
        entries.remove(index);
    }
}
