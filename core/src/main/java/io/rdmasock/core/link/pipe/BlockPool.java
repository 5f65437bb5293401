package io.rdmasock.core.link.pipe;

import io.rdmasock.core.common.Quota;

/**
 * The blocks into which one end of a link writes. Only that end allocates them, so no allocator spans processes. A
 * pipe's first block is always there, and its others count against the process's quota. Guarded by itself.
 */
final class BlockPool {
    /** A pipe may hold this part of what is free, so that readers who have stopped leave room for the others. */
    private static final int SHARE = 4;

    /** Memory is plentiful while less than this part of the quota is in use. */
    private static final int PLENTY = 4;

    /** The block after each: in its pipe, where the pipe's writer owns the entry, or in the list of free ones. */
    final short[] next;

    private final PipeLink link;
    private final Quota quota;
    private final int blockBytes;
    private final int mostCharged;

    /** Also read without the lock. */
    private int charged;

    /** The free blocks, newest first. The first {@link #resident} of them have their pages. */
    private int firstFree = PipeLayout.HOME;

    private int resident;
    private int fewestResident;
    private int everUsed;

    BlockPool(PipeLink link, Quota quota, int streams) {
        this.link = link;
        this.quota = quota;
        blockBytes = link.layout.blockBytes();
        mostCharged = link.layout.blocks() - streams;
        next = new short[link.layout.blocks() + 1];
    }

    /** Whether a pipe that holds this many blocks may have another. Needs no lock. */
    boolean mayGrow(int held) {
        long free = Math.min(mostCharged - charged, (quota.limit() - quota.used()) / blockBytes);
        return held * (long) SHARE <= free;
    }

    /** Needs no lock. */
    boolean isPlentiful() {
        return quota.used() < quota.limit() / PLENTY;
    }

    /** Returns {@link PipeLayout#HOME} if the pipe may have no more. */
    synchronized int take(int held) {
        if (held > 0) {
            if (!mayGrow(held) || !quota.tryTake(blockBytes)) {
                return PipeLayout.HOME;
            }
            charged++;
        }
        int block = firstFree;
        if (block == PipeLayout.HOME) {
            return ++everUsed;
        }
        firstFree = next[block];
        if (resident > 0 && --resident < fewestResident) {
            fewestResident = resident;
        }
        return block;
    }

    /** @param held how many blocks the pipe had with this one */
    synchronized void giveBack(int block, int held) {
        next[block] = (short) firstFree;
        firstFree = block;
        resident++;
        if (held > 1) {
            charged--;
            quota.giveBack(blockBytes);
        }
    }

    /** Gives back the pages of the blocks that nobody has needed since the last call. */
    synchronized void trim() {
        int kept = resident - fewestResident;
        for (int i = 0, block = firstFree; i < resident && kept < resident; i++, block = next[block]) {
            if (i >= kept) {
                link.kernel.discard(link.layout.block(link.terms.isConnector(), block), blockBytes);
            }
        }
        resident = kept;
        fewestResident = kept;
    }

    /** The link is closed. A second call does nothing. */
    synchronized void close() {
        quota.giveBack((long) charged * blockBytes);
        charged = 0;
    }
}
