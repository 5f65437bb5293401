package io.rdmasock.core.connection;

import static java.util.Objects.requireNonNull;

import io.rdmasock.bindings.libc.PageCache;
import io.rdmasock.core.link.FileSource;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads what the kernel has cached of a file. It never waits for a disk, so it may run under a connection's lock. An
 * instance serves one transfer after another, and is owned by the thread that makes the transfer.
 */
public final class CachedFile implements FileSource {
    public static final int SCRATCH_BYTES = PageCache.SCRATCH_BYTES;

    private int fd;
    private long position;
    private long remaining;
    private @Nullable ByteBuffer scratch;

    /** Starts a transfer. The direct buffer holds the arguments of system calls until {@link #release}. */
    public CachedFile of(int descriptor, long start, long count, ByteBuffer direct) {
        fd = descriptor;
        position = start;
        remaining = count;
        scratch = direct;
        return this;
    }

    public void release() {
        scratch = null;
    }

    @Override
    public long remaining() {
        return remaining;
    }

    @Override
    public int readInto(ByteBuffer target, int index, int length) {
        int count = PageCache.read(fd, position, target, index, length, requireNonNull(scratch));
        position += count;
        remaining -= count;
        return count;
    }
}
