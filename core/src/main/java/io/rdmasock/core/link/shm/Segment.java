package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.libc.LibcConstants.F_ADD_SEALS;
import static io.rdmasock.bindings.libc.LibcConstants.F_GET_SEALS;
import static io.rdmasock.bindings.libc.LibcConstants.F_SEAL_GROW;
import static io.rdmasock.bindings.libc.LibcConstants.F_SEAL_SEAL;
import static io.rdmasock.bindings.libc.LibcConstants.F_SEAL_SHRINK;
import static io.rdmasock.bindings.libc.LibcConstants.MFD_ALLOW_SEALING;
import static io.rdmasock.bindings.libc.LibcConstants.MFD_CLOEXEC;
import static io.rdmasock.bindings.libc.LibcConstants.SEEK_END;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.LibC;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.MemoryFile;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.pipe.PipeLayout;
import io.rdmasock.core.wire.LinkRefusedException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The memory that the two ends of a link share: a sealed memfd, so that neither can shrink it under the other.
 * {@link PipeLayout} says what it holds.
 */
final class Segment {
    private static final int BYTES = PipeLayout.SHM.bytes();

    private static final int SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

    /**
     * The top of a stack of closed segments. Threads look at a link without its lock, so the addresses of a closed
     * segment must stay readable. They hold no memory, and a later segment takes them over. Guarded by the class.
     */
    private static @Nullable Segment vacant;

    final ByteBuffer memory;

    /** Guarded by the class. */
    private @Nullable Segment nextVacant;

    /** Owned by the reactor. */
    private boolean isClosed;

    private Segment(ByteBuffer memory) {
        this.memory = memory;
    }

    /** Returns the descriptor of a new, zeroed file. */
    static int createFile() throws NativeException {
        int fd = MemoryFile.create(MFD_CLOEXEC | MFD_ALLOW_SEALING);
        try {
            Errno.check("ftruncate", LibC.C.ftruncate(fd, BYTES));
            Errno.check("fcntl", LibC.C.fcntl(fd, F_ADD_SEALS, SEALS));
            return fd;
        } catch (Throwable error) {
            LibC.C.close(fd);
            throw error;
        }
    }

    static Segment map(int fd) throws NativeException, LinkRefusedException {
        int seals = LibC.C.fcntl(fd, F_GET_SEALS, 0);
        if (seals < 0 || (seals & SEALS) != SEALS || LibC.C.lseek(fd, 0, SEEK_END) != BYTES) {
            throw new LinkRefusedException(
                    Reason.PROTOCOL_ERROR, "its shared memory is unsealed or has the wrong size");
        }
        // Java allocates the object before it evaluates the argument, so a full heap can't leak the mapping.
        return new Segment(Memory.mapShared(fd, BYTES, popVacant()));
    }

    /** Allocates nothing. A second call does nothing. */
    void close() {
        if (isClosed) {
            return;
        }
        // Set first: once another link has taken these addresses over, a second vacate would wipe its memory.
        isClosed = true;
        int errno = Memory.vacate(memory);
        if (errno == 0) {
            pushVacant(this);
            return;
        }
        try {
            Log.once("vacate", "can't give back a link's shared memory: mmap: " + Errno.describe(errno));
        } catch (OutOfMemoryError error) {
            InternalErrors.record(error);
        }
    }

    private static synchronized void pushVacant(Segment segment) {
        segment.nextVacant = vacant;
        vacant = segment;
    }

    private static synchronized @Nullable ByteBuffer popVacant() {
        Segment top = vacant;
        if (top == null) {
            return null;
        }
        vacant = top.nextVacant;
        top.nextVacant = null;
        return top.memory;
    }
}
