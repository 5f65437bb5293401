package io.rdmasock.core.link.verbs;

import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Frames on a queue pair: each is one SEND into a posted receive. Guarded by the connection's lock. */
final class VerbsFrameQueue implements FrameQueue {
    private static final LinkLayout LAYOUT = QueuePairResources.LAYOUT;

    private final WorkRequests requests;
    private final ByteBuffer receiveSlots;
    private final ByteBuffer sendSlots;
    private final long receiveAddress;
    private final long sendAddress;

    /** Posts every receive. That must happen before the connect or accept, since data can overtake the handshake. */
    VerbsFrameQueue(RegisteredBuffer slots, WorkRequests requests) {
        this.requests = requests;
        int area = LAYOUT.slotAreaBytes();
        receiveSlots = slots.memory().slice(0, area).order(ByteOrder.LITTLE_ENDIAN);
        sendSlots = slots.memory().slice(area, area).order(ByteOrder.LITTLE_ENDIAN);
        receiveAddress = slots.address();
        sendAddress = slots.address() + area;
        for (int slot = 0; slot < LAYOUT.slots(); slot++) {
            release(slot);
        }
    }

    @Override
    public LinkLayout layout() {
        return LAYOUT;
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
        return requests.hasRoomForTwo();
    }

    @Override
    public void send(int slot, int frameBytes) {
        requests.postSend(sendAddress + LAYOUT.frameIndex(slot), frameBytes);
    }

    @Override
    public int poll() {
        return requests.takeReceive();
    }

    /** Only polling the completion queue can tell, and that needs the lock. */
    @Override
    public boolean mayHaveFrames() {
        return true;
    }

    @Override
    public void release(int slot) {
        requests.postReceive(receiveAddress + LAYOUT.frameIndex(slot));
    }
}
