package io.rdmasock.core.link.shm;

import static io.rdmasock.bindings.LibcConstants.F_ADD_SEALS;
import static io.rdmasock.bindings.LibcConstants.F_GET_SEALS;
import static io.rdmasock.bindings.LibcConstants.F_SEAL_GROW;
import static io.rdmasock.bindings.LibcConstants.F_SEAL_SEAL;
import static io.rdmasock.bindings.LibcConstants.F_SEAL_SHRINK;
import static io.rdmasock.bindings.LibcConstants.MFD_ALLOW_SEALING;
import static io.rdmasock.bindings.LibcConstants.MFD_CLOEXEC;
import static io.rdmasock.bindings.LibcConstants.SEEK_END;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.LibC;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Geometry;
import io.rdmasock.core.stats.Log;
import io.rdmasock.core.stats.Reason;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * The memory that the two ends of a link share: a sealed memfd, so that neither can shrink it under the other. Each
 * end has a half, which it reads and its peer writes; the connector's comes first.
 *
 * <pre>
 * half:  | armed u32, alone in its page | slots | rendezvous buffer |
 * slot:  | stamp u32 | frame |
 * </pre>
 */
final class Segment {
    static final Geometry GEOMETRY = Geometry.SHM;

    private static final int SLOTS = 4096;
    private static final int BULK = SLOTS + GEOMETRY.slotAreaBytes();
    private static final int HALF = BULK + GEOMETRY.bulkBytes();
    private static final int BYTES = 2 * HALF;
    private static final int SEALS = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

    /**
     * The addresses of closed segments. Threads look at a link without its lock, so these must stay readable; they
     * hold no memory, and later segments take them over.
     */
    private static final Queue<ByteBuffer> VACANT = new ConcurrentLinkedQueue<>();

    private final ByteBuffer memory;

    /** One end's half. */
    record Half(ByteBuffer armed, ByteBuffer slots, ByteBuffer bulk) {}

    private Segment(ByteBuffer memory) {
        this.memory = memory;
    }

    /** Returns the descriptor of a new, zeroed file. */
    static int createFile() throws NativeException {
        int fd = Errno.check("memfd_create", LibC.C.memfd_create("rdma-sock", MFD_CLOEXEC | MFD_ALLOW_SEALING));
        try {
            Errno.check("ftruncate", LibC.C.ftruncate(fd, BYTES));
            Errno.check("fcntl", LibC.C.fcntl(fd, F_ADD_SEALS, SEALS));
            return fd;
        } catch (NativeException e) {
            LibC.C.close(fd);
            throw e;
        }
    }

    static Segment map(int fd) throws NativeException, Refusal {
        int seals = LibC.C.fcntl(fd, F_GET_SEALS, 0);
        if (seals < 0 || (seals & SEALS) != SEALS || LibC.C.lseek(fd, 0, SEEK_END) != BYTES) {
            throw new Refusal(Reason.PROTOCOL_ERROR, "its shared memory is unsealed or has the wrong size");
        }
        return new Segment(Memory.mapShared(fd, BYTES, VACANT.poll()));
    }

    Half half(boolean connectors) {
        int start = connectors ? 0 : HALF;
        return new Half(part(start, SLOTS), part(start + SLOTS, BULK - SLOTS), part(start + BULK, HALF - BULK));
    }

    private ByteBuffer part(int start, int length) {
        return memory.slice(start, length).order(ByteOrder.LITTLE_ENDIAN);
    }

    void close() {
        try {
            VACANT.add(Memory.vacate(memory));
        } catch (NativeException e) {
            Log.once("vacate", "can't give back a link's shared memory: " + e.getMessage());
        }
    }
}
