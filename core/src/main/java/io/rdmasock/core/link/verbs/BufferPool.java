package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.libc.LibcConstants.ENOMEM;
import static io.rdmasock.bindings.verbs.VerbsConstants.IBV_ACCESS_RELAXED_ORDERING;

import io.rdmasock.bindings.libc.Errno;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.bindings.libc.Rlimits;
import io.rdmasock.bindings.verbs.LibIbverbs;
import io.rdmasock.bindings.verbs.VerbsStructs.IbvMr;
import io.rdmasock.core.common.IpcLock;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.wire.LinkRefusedException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Leases registered memory in one protection domain, within the process's quota of pinned memory. A peer can reach
 * only the memory of its own domain. Every lease is freshly mapped, so it starts out blank and never shows the bytes of
 * an earlier one. Guarded by itself.
 */
final class BufferPool {
    /** A link has its slots, and a rendezvous buffer for each direction. */
    private static final int USUAL_LEASES = 3;

    private final LibIbverbs ibv;
    private final Quota pinned;
    private final boolean prefersRelaxedOrdering;
    private final ArrayList<RegisteredBuffer> leases = new ArrayList<>(USUAL_LEASES);

    /** The {@code ibv_pd}; 0 once the pool is closed. */
    private long pd;

    private int chargedBytes;

    BufferPool(LibIbverbs ibv, long context, Quota pinned, boolean prefersRelaxedOrdering) throws NativeException {
        this.prefersRelaxedOrdering = prefersRelaxedOrdering;
        this.ibv = ibv;
        this.pinned = pinned;
        pd = Errno.checkPointer("ibv_alloc_pd", ibv.ibv_alloc_pd(context));
    }

    synchronized long protectionDomain() {
        return pd;
    }

    /** Counts memory that the driver locks by itself, until the pool is closed. */
    synchronized void charge(int bytes) throws LinkRefusedException {
        take(bytes);
        chargedBytes += bytes;
    }

    synchronized void endCharge() {
        pinned.giveBack(chargedBytes);
        chargedBytes = 0;
    }

    private void take(int bytes) throws LinkRefusedException {
        if (!pinned.tryTake(bytes)) {
            throw new LinkRefusedException(
                    Reason.MAX_PINNED,
                    "a link needs " + (bytes >> 10) + " KiB of locked memory, and " + (pinned.used() >> 10)
                            + " KiB of the " + (pinned.limit() >> 10) + " KiB allowed are in use; " + remedy());
        }
    }

    /** If this throws anything, it has taken neither memory nor quota. */
    synchronized RegisteredBuffer lease(int wantedBytes, int access) throws LinkRefusedException {
        return add(null, wantedBytes, Memory.roundUpToPages(wantedBytes), access);
    }

    /** Registers the application's memory, for local reading only. If this throws anything, it has taken no quota. */
    synchronized RegisteredBuffer registerForeign(ByteBuffer memory) throws LinkRefusedException {
        return add(memory, memory.capacity(), Memory.pagesSpanned(Memory.addressOf(memory), memory.capacity()), 0);
    }

    private RegisteredBuffer add(@Nullable ByteBuffer foreign, int wantedBytes, int bytes, int access)
            throws LinkRefusedException {
        take(bytes);
        ByteBuffer mapped = null;
        long mr = 0;
        boolean isLeased = false;
        try {
            mapped = foreign == null ? Memory.mapPages(wantedBytes) : null;
            ByteBuffer memory = Objects.requireNonNullElse(foreign, mapped);
            long address = Memory.addressOf(memory);
            mr = register(address, wantedBytes, access);
            ByteBuffer fields = Memory.view(mr, IbvMr.SIZE);
            RegisteredBuffer buffer = new RegisteredBuffer(
                    memory, address, mr, fields.getInt(IbvMr.LKEY), fields.getInt(IbvMr.RKEY), foreign != null);
            leases.add(buffer);
            isLeased = true;
            return buffer;
        } catch (NativeException e) {
            throw Verbs.refusal(e);
        } finally {
            if (!isLeased) {
                release(mr, mapped, bytes);
            }
        }
    }

    /** Relaxed ordering is always safe, since bytes are read only after a completion. Some devices allow no other. */
    private long register(long address, int bytes, int access) throws NativeException {
        if (!prefersRelaxedOrdering) {
            long mr = ibv.ibv_reg_mr(pd, address, bytes, access);
            if (mr != 0 || Errno.last() == ENOMEM) {
                return Errno.checkPointer("ibv_reg_mr", mr);
            }
        }
        long mr;
        try {
            mr = ibv.ibv_reg_mr_iova2(pd, address, bytes, address, access | IBV_ACCESS_RELAXED_ORDERING);
        } catch (UnsatisfiedLinkError oldLibrary) {
            mr = ibv.ibv_reg_mr(pd, address, bytes, access);
        }
        return Errno.checkPointer("ibv_reg_mr", mr);
    }

    static String remedy() {
        long limit = RdmaHost.lockableBytes();
        return limit == Rlimits.UNLIMITED
                ? "raise max-pinned"
                : "the memlock limit is " + (limit >> 10) + " KiB: "
                        + IpcLock.ofThisProcess().remedy();
    }

    /** Ends a lease, unless it has ended already. Work requests that still name the buffer fail. Allocates nothing. */
    synchronized void giveBack(RegisteredBuffer buffer) {
        if (leases.remove(buffer)) {
            release(buffer.mr(), buffer.isForeign() ? null : buffer.memory(), buffer.pinnedBytes());
        }
    }

    /** Ends every lease, and returns whether there was any. */
    synchronized boolean giveBackAll() {
        boolean hadLeases = !leases.isEmpty();
        while (!leases.isEmpty()) {
            giveBack(leases.get(0));
        }
        return hadLeases;
    }

    /** The device loses its access first and the quota comes back last, so the limit is never exceeded. */
    private void release(long mr, @Nullable ByteBuffer memory, int bytes) {
        if (mr != 0) {
            ibv.ibv_dereg_mr(mr);
        }
        if (memory != null) {
            Memory.unmap(memory);
        }
        pinned.giveBack(bytes);
    }

    synchronized long leasedBytes() {
        long sum = chargedBytes;
        for (RegisteredBuffer lease : leases) {
            sum += lease.pinnedBytes();
        }
        return sum;
    }

    /** The domain's queue pair has to be destroyed first. A second call does nothing. */
    synchronized void close() {
        giveBackAll();
        endCharge();
        long domain = pd;
        pd = 0;
        if (domain != 0) {
            ibv.ibv_dealloc_pd(domain);
        }
    }
}
