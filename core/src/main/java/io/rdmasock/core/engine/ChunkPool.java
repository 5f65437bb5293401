package io.rdmasock.core.engine;

import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.link.Chunk;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory of all byte queues. It lies outside the heap and the JVM's limit on direct buffers. Address space and the
 * chunks' objects are reserved ahead of need, so a stream can queue bytes while the heap is full. A chunk is erased
 * when it comes back, so one connection's bytes never show to another. Guarded by itself.
 */
final class ChunkPool {
    static final int CHUNK_BYTES = 64 << 10;

    /** One mapping of 64 MiB. Pages that are not in use cost no memory. */
    private static final int CHUNKS_PER_MAPPING = 1024;

    /** Growth is due when fewer chunks than this are free. */
    private static final int RESERVE = CHUNKS_PER_MAPPING / 2;

    /** Free chunks keep this much of their pages. The pages of any others go back to the kernel. */
    private static final int MAX_RESIDENT_BYTES = 4 << 20;

    private static final int PAGE_BYTES = 4096;

    private static final byte[] ZEROS = new byte[4096];

    // Two lists of free chunks.
    private @Nullable Chunk resident;
    private @Nullable Chunk vacant;

    private int residentBytes;
    private int freeCount;

    /** Makes sure that there are free chunks to spare. */
    synchronized void reserve() {
        if (freeCount < RESERVE) {
            grow();
        }
    }

    private void grow() {
        ByteBuffer mapping;
        try {
            mapping = Memory.reservePages(CHUNKS_PER_MAPPING * CHUNK_BYTES);
        } catch (NativeException e) {
            throw new OutOfMemoryError("rdma-sock could not reserve memory for queued bytes: " + e.getMessage());
        }
        for (int i = CHUNKS_PER_MAPPING - 1; i >= 0; i--) {
            Chunk chunk = new Chunk(mapping, i * CHUNK_BYTES, CHUNK_BYTES);
            chunk.next = vacant;
            vacant = chunk;
            freeCount++;
        }
    }

    synchronized Chunk take() {
        if (freeCount == 0) {
            grow();
        } else if (freeCount == RESERVE) {
            try {
                grow();
            } catch (OutOfMemoryError error) {
                // The reserve is there for this case.
                InternalErrors.record(error);
            }
        }
        Chunk chunk = resident != null ? resident : requireNonNull(vacant);
        if (resident != null) {
            resident = chunk.next;
            residentBytes -= chunk.residentBytes;
        } else {
            vacant = chunk.next;
        }
        freeCount--;
        chunk.next = null;
        return chunk;
    }

    /** The chunk is erased outside the lock, and joins a list only afterwards. */
    void giveBack(Chunk chunk) {
        chunk.residentBytes = Math.max(chunk.residentBytes, (chunk.dirtyBytes | (PAGE_BYTES - 1)) + 1);
        boolean keepsPages = hasRoomForResident();
        if (keepsPages) {
            for (int done = 0; done < chunk.dirtyBytes; done += ZEROS.length) {
                chunk.memory.put(chunk.start + done, ZEROS, 0, Math.min(ZEROS.length, chunk.dirtyBytes - done));
            }
        } else {
            Memory.discardPages(chunk.memory, chunk.start, chunk.length);
            chunk.residentBytes = 0;
        }
        chunk.dirtyBytes = 0;
        add(chunk, keepsPages);
    }

    private synchronized boolean hasRoomForResident() {
        return residentBytes < MAX_RESIDENT_BYTES;
    }

    private synchronized void add(Chunk chunk, boolean isResident) {
        if (isResident) {
            chunk.next = resident;
            resident = chunk;
            residentBytes += chunk.residentBytes;
        } else {
            chunk.next = vacant;
            vacant = chunk;
        }
        freeCount++;
    }
}
