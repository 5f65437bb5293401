package io.rdmasock.core.link.shm;

import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkLayout;
import java.nio.ByteBuffer;

/**
 * Frames in shared memory. The sender builds a frame in the receiver's slot. The frame has arrived when the slot's
 * stamp holds the frame's number, counted from 1. Guarded by the connection's lock.
 */
final class ShmFrameQueue implements FrameQueue {

    private static final int SLOTS = LinkLayout.SHM.slots();
    private static final int SLOT_BYTES = LinkLayout.SHM.slotBytes();
    private static final int MAX_FRAME_BYTES = LinkLayout.SHM.maxFrameBytes();

    private final ByteBuffer receiveSlots;
    private final ByteBuffer sendSlots;
    private final WakeupFlags wakeupFlags;

    private int sent;

    /** The number of the batch's first frame, which is stamped last. */
    private int firstOfBatch;

    private boolean isInBatch;

    /** Also read without the lock, by {@link #mayHaveFrames}. A stale value only costs a needless poll. */
    private int polled;

    ShmFrameQueue(ByteBuffer receiveSlots, ByteBuffer sendSlots, WakeupFlags wakeupFlags) {
        this.receiveSlots = receiveSlots;
        this.sendSlots = sendSlots;
        this.wakeupFlags = wakeupFlags;
    }

    @Override
    public LinkLayout layout() {
        return LinkLayout.SHM;
    }

    @Override
    public ByteBuffer sendSlots() {
        return sendSlots;
    }

    @Override
    public ByteBuffer receiveSlots() {
        return receiveSlots;
    }

    @Override
    public boolean canSend() {
        return true;
    }

    @Override
    public void send(int slot, int frameBytes) {
        sent++;
        if (!isInBatch) {
            stamp(sent);
            wakeupFlags.signalPeerIfArmed();
        } else if (sent != firstOfBatch) {
            stamp(sent);
        }
    }

    /** A reader that saw each frame at once could be woken for each, and take the writer's core every time. */
    @Override
    public void beginBatch() {
        firstOfBatch = sent + 1;
        isInBatch = true;
    }

    @Override
    public void endBatch() {
        isInBatch = false;
        if (sent + 1 != firstOfBatch) {
            stamp(firstOfBatch);
            wakeupFlags.signalPeerIfArmed();
        }
    }

    /** A release store would not do: the read of the peer's flag could overtake it, and lose a wake-up. */
    private void stamp(int number) {
        SharedWords.store(sendSlots, ((number - 1) & (SLOTS - 1)) * SLOT_BYTES, number);
    }

    @Override
    public int poll() {
        if (!mayHaveFrames()) {
            return NO_FRAME;
        }
        polled++;
        return MAX_FRAME_BYTES;
    }

    @Override
    public boolean mayHaveFrames() {
        int next = polled;
        return SharedWords.load(receiveSlots, (next & (SLOTS - 1)) * SLOT_BYTES) == next + 1;
    }

    @Override
    public void release(int slot) {
        // The credit that the protocol returns is all that frees a slot.
    }
}
