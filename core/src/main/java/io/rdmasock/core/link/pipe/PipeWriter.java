package io.rdmasock.core.link.pipe;

import static io.rdmasock.core.link.pipe.PipeLayout.HOME;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.Sink;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/**
 * The writing end of a pipe in shared memory. The bytes fill the home block and then a chain of the pool's blocks, one
 * after the other. A pipe that has been read to its end can <i>restart</i> at the front of any block, so a quiet stream
 * lives in its home block. Guarded by the connection's lock.
 */
final class PipeWriter {
    /** A bulk stream goes round this many blocks. In fewer, it would write to lines that are in the reader's cache. */
    private static final int RING_BLOCKS = 32;

    private static final int CACHE_LINE = 64;
    private static final int PREFETCH_BYTES = 1024;

    private final ByteBuffer memory;
    private final int slot;
    private final int peersSlot;
    private final PipeLink link;
    private final int homeBytes;
    private final int blockBytes;

    long written;
    long rendezvousBytes;
    long window;

    /** As last seen. Looking takes the line from the reader, so that is done only for a reason. */
    private long consumed;

    /** Where the next byte goes in the memory, and where its block ends. */
    int at;

    private int end;
    private long restartedAt;

    // The chain. All its blocks but the newest are full.
    private int blocks;
    private int oldest;
    private int newest;
    private long oldestEndsAt;

    boolean isBroken;

    PipeWriter(PipeLink link, int slot, int peersSlot) {
        this.link = link;
        this.slot = slot;
        this.peersSlot = peersSlot;
        memory = link.memory;
        homeBytes = link.layout.homeBytes();
        blockBytes = link.layout.blockBytes();
    }

    long consumed() {
        long seen = SharedWords.loadLong(memory, peersSlot + PipeLayout.CONSUMED);
        if (seen < consumed || seen > written) {
            isBroken = true;
        } else {
            consumed = seen;
        }
        return consumed;
    }

    /** Needs no lock. */
    boolean hasReaderMoved() {
        return SharedWords.loadLong(memory, peersSlot + PipeLayout.CONSUMED) != consumed;
    }

    boolean hasRoom(int leastBytes) {
        if (window - (written - consumed) >= leastBytes && at < end) {
            return true;
        }
        catchUpWithReader();
        return window - (written - consumed) >= leastBytes
                && (at < end || consumed == written || isOldestRead() || link.pool.mayGrow(blocks));
    }

    /** Whether a write of this length fits the present block, and leaves that much of the window and a byte of the block. */
    boolean makeRoomForWhole(int length, int leastLeft) {
        return makeRoom(length) >= length
                && (length < end - at || blocks == 0)
                && window - (written + length - consumed) >= leastLeft;
    }

    /** Returns how many bytes of a write of this length can go at {@link #at}. */
    int makeRoom(long length) {
        if (blocks == 0 && length <= homeBytes && isAnswered()) {
            restart(true);
        }
        boolean isBulk = length >= blockBytes / 2;
        // Writes that are too long for the home block would otherwise touch all the pages of their block in turn.
        boolean restarts = blocks == 0 ? length > end - at : !isBulk && (length > homeBytes || length > end - at);
        if (restarts && consumed() == written) {
            restart(length <= homeBytes);
        }
        if (length > window - (written - consumed)) {
            consumed();
        }
        long room = Math.min(length, window - (written - consumed));
        if (at == end && room > 0) {
            addBlock();
        }
        return (int) Math.max(0, Math.min(room, end - at));
    }

    /** Whether the peer had read everything when it last wrote. That costs no cache miss, unlike {@link #consumed}. */
    private boolean isAnswered() {
        boolean isAnswered = SharedWords.loadLong(memory, peersSlot + PipeLayout.CONSUMED_AT_WRITE) == written;
        consumed = isAnswered ? written : consumed;
        return isAnswered;
    }

    /** The reader has read everything. */
    private void restart(boolean atHome) {
        keepNewest(atHome ? 0 : 1);
        if (!atHome && blocks == 0) {
            oldest = link.pool.take(0);
            newest = oldest;
            blocks = 1;
        }
        restartedAt = written;
        oldestEndsAt = written + blockBytes;
        memory.putLong(slot + PipeLayout.RESTART_OFFSET, written)
                .putInt(slot + PipeLayout.RESTART_BLOCK, atHome ? HOME : newest);
        at = atHome ? slot + PipeLayout.HOME_BLOCK : indexOf(newest);
        end = at + (atHome ? homeBytes : blockBytes);
    }

    /** The reader looks for a block's successor only when it needs a byte of that. */
    private boolean isOldestRead() {
        return blocks > 1 && consumed > oldestEndsAt;
    }

    /** While memory is scarce, a pipe keeps no block that has been read. */
    private void catchUpWithReader() {
        consumed();
        boolean isPlentiful = link.pool.isPlentiful();
        while (!isPlentiful && isOldestRead()) {
            keepNewest(blocks - 1);
        }
    }

    @NotInlined
    private void addBlock() {
        catchUpWithReader();
        BlockPool pool = link.pool;
        int block = blocks >= RING_BLOCKS && isOldestRead() ? HOME : pool.take(blocks);
        if (block == HOME && isOldestRead()) {
            block = dropOldest();
        }
        if (block != HOME) {
            append(block);
        } else if (consumed == written) {
            restart(false);
        }
    }

    private void append(int block) {
        if (blocks == 0) {
            memory.putInt(slot + PipeLayout.AFTER_HOME, block);
            oldest = block;
            oldestEndsAt = written + blockBytes;
        } else {
            memory.putInt(link.layout.successor(link.terms.isConnector(), newest), block);
            link.pool.next[newest] = (short) block;
        }
        newest = block;
        blocks++;
        at = indexOf(block);
        end = at + blockBytes;
    }

    private int dropOldest() {
        int block = oldest;
        oldest = link.pool.next[block];
        oldestEndsAt += blockBytes;
        blocks--;
        return block;
    }

    /** A block leaves the chain before the pool gets it, so that an error in between can't give it back twice. */
    void keepNewest(int count) {
        while (blocks > count) {
            int held = blocks;
            link.pool.giveBack(dropOldest(), held);
        }
    }

    private int indexOf(int block) {
        return link.layout.block(link.terms.isConnector(), block);
    }

    /** Counts bytes that have been put at {@link #at}. */
    void advance(int length, boolean isRendezvous) {
        at += length;
        written += length;
        if (isRendezvous) {
            rendezvousBytes += length;
            memory.putLong(slot + PipeLayout.RENDEZVOUS, rendezvousBytes);
        } else if (blocks > 0 && (at ^ (at - length)) >= PREFETCH_BYTES && end - at >= 2 * PREFETCH_BYTES) {
            // A stream of small writes would otherwise wait for each cache line in turn, at its fence.
            for (int line = PREFETCH_BYTES; line < 2 * PREFETCH_BYTES; line += CACHE_LINE) {
                memory.put(at + line, (byte) 0);
            }
        }
    }

    /** No later load overtakes this, or the reader's wish for a wake-up could be missed. */
    void publish(long consumedHere) {
        VarHandle.releaseFence();
        memory.putLong(slot + PipeLayout.CONSUMED_AT_WRITE, consumedHere).putLong(slot + PipeLayout.WRITTEN, written);
        VarHandle.fullFence();
    }

    /** Gives the blocks back if all has been read. */
    void rest() {
        if (blocks > 0 && consumed() == written) {
            restart(true);
        }
    }

    /** Copies the bytes from this offset on. They must not have been read as of the last {@link #consumed}. */
    void copyFrom(long from, Sink sink) {
        long offset = from;
        long blockEnd = blocks == 0 ? written : oldestEndsAt - blockBytes;
        if (offset < blockEnd) {
            sink.takeFrom(
                    memory, slot + PipeLayout.HOME_BLOCK + (int) (offset - restartedAt), (int) (blockEnd - offset));
            offset = blockEnd;
        }
        for (int block = oldest; offset < written; block = link.pool.next[block]) {
            blockEnd += blockBytes;
            if (offset < blockEnd) {
                int length = (int) (Math.min(blockEnd, written) - offset);
                sink.takeFrom(memory, indexOf(block) + blockBytes - (int) (blockEnd - offset), length);
                offset += length;
            }
        }
    }
}
