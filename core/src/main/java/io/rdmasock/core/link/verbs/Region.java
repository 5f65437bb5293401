package io.rdmasock.core.link.verbs;

import static io.rdmasock.bindings.LibcConstants.RLIMIT_MEMLOCK;

import io.rdmasock.bindings.Errno;
import io.rdmasock.bindings.Memory;
import io.rdmasock.bindings.NativeException;
import io.rdmasock.bindings.Rlimits;
import io.rdmasock.bindings.VerbsStructs.IbvMr;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Quota;
import io.rdmasock.core.stats.Reason;
import java.nio.ByteBuffer;

/** Whole pages, registered once with a link's protection domain. */
final class Region {
    final ByteBuffer memory;
    final long address;
    final int localKey;
    final int remoteKey;

    private final Verbs verbs;
    private final long mr;

    private Region(Verbs verbs, ByteBuffer memory, long mr) {
        this.verbs = verbs;
        this.memory = memory;
        this.mr = mr;
        address = Memory.addressOf(memory);
        ByteBuffer fields = Memory.view(mr, IbvMr.SIZE);
        localKey = fields.getInt(IbvMr.LKEY);
        remoteKey = fields.getInt(IbvMr.RKEY);
    }

    static Region register(Verbs verbs, long pd, int bytes, int access) throws Refusal {
        Quota pinned = verbs.pinned();
        if (!pinned.tryTake(bytes)) {
            throw new Refusal(
                    Reason.MAX_PINNED,
                    "a link needs " + (bytes >> 10) + " KiB of locked memory, and " + (pinned.used() >> 10)
                            + " KiB of the " + (pinned.limit() >> 10) + " KiB allowed are in use; " + remedy());
        }
        ByteBuffer memory = null;
        try {
            memory = Memory.mapPages(bytes);
            long mr = verbs.ibv().ibv_reg_mr(pd, Memory.addressOf(memory), bytes, access);
            return new Region(verbs, memory, Errno.checkPointer("ibv_reg_mr", mr));
        } catch (NativeException e) {
            if (memory != null) {
                Memory.unmap(memory);
            }
            pinned.giveBack(bytes);
            throw Verbs.refusal(e);
        }
    }

    static String remedy() {
        long limit = Rlimits.soft(RLIMIT_MEMLOCK);
        return limit == Rlimits.UNLIMITED
                ? "raise max-pinned"
                : "the memlock limit is " + (limit >> 10) + " KiB: raise it with \"ulimit -l\" or LimitMEMLOCK=";
    }

    /** Only once the queue pair is destroyed, since the peer could write here until then. */
    void free() {
        verbs.ibv().ibv_dereg_mr(mr);
        Memory.unmap(memory);
        verbs.pinned().giveBack(memory.capacity());
    }
}
