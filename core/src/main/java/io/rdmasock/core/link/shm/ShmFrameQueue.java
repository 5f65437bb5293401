package io.rdmasock.core.link.shm;

import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkLayout;
import java.nio.ByteBuffer;

/**
 * Frames in shared memory. The sender builds a frame in the receiver's slot. The frame has arrived when the slot's
 * stamp holds the frame's number, counted from 1. Guarded by the connection's lock.
 */
final class ShmFrameQueue implements FrameQueue {

    private final LinkLayout layout;
    private final int slotMask;
    private final int slotBytes;
    private final ByteBuffer receiveSlots;
    private final ByteBuffer sendSlots;
    private final WakeupFlags wakeupFlags;

    private int sent;

    /** The number of the batch's first frame, which is stamped last. */
    private int firstOfBatch;

    private boolean isInBatch;

    /** Also read without the lock, by {@link #mayHaveFrames}. A stale value only costs a needless poll. */
    private int polled;

    ShmFrameQueue(LinkLayout layout, ByteBuffer receiveSlots, ByteBuffer sendSlots, WakeupFlags wakeupFlags) {
        this.layout = layout;
        slotMask = layout.slots() - 1;
        slotBytes = layout.slotBytes();
        this.receiveSlots = receiveSlots;
        this.sendSlots = sendSlots;
        this.wakeupFlags = wakeupFlags;
    }

    @Override
    public LinkLayout layout() {
        return layout;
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
        SharedWords.store(sendSlots, ((number - 1) & slotMask) * slotBytes, number);
    }

    @Override
    public int poll() {
        if (!mayHaveFrames()) {
            return NO_FRAME;
        }
        polled++;
        return layout.maxFrameBytes();
    }

    @Override
    public boolean mayHaveFrames() {
        int next = polled;
        return SharedWords.load(receiveSlots, (next & slotMask) * slotBytes) == next + 1;
    }

    @Override
    public void release(int slot) {
        // The credit that the protocol returns is all that frees a slot.
    }
}
