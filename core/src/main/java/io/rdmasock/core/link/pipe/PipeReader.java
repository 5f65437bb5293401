package io.rdmasock.core.link.pipe;

import static io.rdmasock.core.link.pipe.PipeLayout.HOME;

import io.rdmasock.core.wire.Resume;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/**
 * The reading end of a pipe in shared memory; see {@link PipeWriter}. It reads each of the peer's words once, and
 * checks it. Guarded by the connection's lock.
 */
final class PipeReader {

    private final ByteBuffer memory;
    private final int slot;
    private final int peersSlot;
    private final PipeLink link;

    /** As of the last {@link #poll}. */
    long written;

    long rendezvousBytes;
    long consumed;

    /** Where the next byte lies in the memory, and where its block ends. */
    int at;

    private int end;
    private int block = HOME;

    boolean isBroken;

    PipeReader(PipeLink link, int slot, int peersSlot) {
        this.link = link;
        this.slot = slot;
        this.peersSlot = peersSlot;
        memory = link.memory;
        at = peersSlot + PipeLayout.HOME_BLOCK;
        end = at;
    }

    /** Needs no lock. */
    boolean mayHaveBytes() {
        return SharedWords.loadLong(memory, peersSlot + PipeLayout.WRITTEN) != consumed;
    }

    void poll() {
        long seen = SharedWords.loadLong(memory, peersSlot + PipeLayout.WRITTEN);
        if (seen == written || isBroken) {
            return;
        }
        if (seen < written || seen - consumed > Resume.MAX_REPLAY_BYTES) {
            isBroken = true;
            return;
        }
        if (consumed == written && memory.getLong(peersSlot + PipeLayout.RESTART_OFFSET) == consumed) {
            enter(memory.getInt(peersSlot + PipeLayout.RESTART_BLOCK));
        }
        long ofRendezvous = memory.getLong(peersSlot + PipeLayout.RENDEZVOUS) - rendezvousBytes;
        rendezvousBytes += Math.max(0, Math.min(ofRendezvous, seen - written));
        written = seen;
    }

    /** Returns how many of the wanted bytes lie at {@link #at}. There must be that many unread. */
    int extent(long wanted) {
        if (at == end) {
            enter(memory.getInt(
                    block == HOME
                            ? peersSlot + PipeLayout.AFTER_HOME
                            : link.layout.successor(!link.terms.isConnector(), block)));
        }
        return (int) Math.min(wanted, end - at);
    }

    /** A peer that names no block of its own gets its home block read, which can only garble its own bytes. */
    private void enter(int next) {
        PipeLayout layout = link.layout;
        boolean isValid = next >= HOME && next <= layout.blocks();
        isBroken |= !isValid;
        block = isValid ? next : HOME;
        at = block == HOME ? peersSlot + PipeLayout.HOME_BLOCK : layout.block(!link.terms.isConnector(), block);
        end = at + (block == HOME ? layout.homeBytes() : layout.blockBytes());
    }

    /** Moves past bytes that have been copied. Returns whether a writer that waits for room should hear of that. */
    boolean advance(int length) {
        at += length;
        consumed += length;
        VarHandle.releaseFence();
        memory.putLong(slot + PipeLayout.CONSUMED, consumed);
        // A writer never waits while all its bytes fit the home block.
        return block != HOME && (consumed == written || (consumed ^ (consumed - length)) >= link.layout.blockBytes());
    }
}
