package io.rdmasock.core.link.verbs;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.wire.FrameLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Frames on a queue pair: each is one SEND into a posted receive. Guarded by the link's monitor. */
final class VerbsFrameQueue implements FrameQueue {
    private static final FallbackCause OUT_OF_ORDER =
            new FallbackCause(Reason.LINK_FAILED, "the device delivered a frame twice or out of order");

    private static final int REQUESTS_PER_FRAME = 2;

    private final FrameNumbers numbers = new FrameNumbers();
    private final QueuePairResources queues;
    private final WorkRequests requests;
    private final boolean isOnIwarp;
    private final ByteBuffer receiveSlots;
    private final ByteBuffer sendSlots;

    private final long sendAddress;

    /** Changes only during set-up. */
    private LinkLayout layout = LinkLayout.RDMA;

    private boolean hasSent;

    // The slots that are free, and have yet to be posted.
    private int firstIdleSlot;
    private int idleSlots;

    /**
     * Posts the receives of the smallest window. That must happen before the connect or accept, since frames can
     * overtake the handshake. The peer sends only a few until this end has answered.
     */
    VerbsFrameQueue(QueuePairResources queues, WorkRequests requests, boolean isOnIwarp, boolean isListener) {
        this.queues = queues;
        this.isOnIwarp = isOnIwarp;
        RegisteredBuffer slots = queues.slots;
        this.requests = requests;
        int area = slots.memory().capacity() / 2;
        receiveSlots = slots.memory().slice(0, area).order(ByteOrder.LITTLE_ENDIAN);
        sendSlots = slots.memory().slice(area, area).order(ByteOrder.LITTLE_ENDIAN);

        sendAddress = slots.address() + area;
        if (isOnIwarp && isListener) {
            requests.awaitGreeting();
        }
        postReceivesFrom(0);
    }

    /** On iWARP the listener must not send before the connector has, so the connector sends one byte that is no frame. */
    void greet() {
        requests.postSend(sendAddress, 1, 0, false);
    }

    /** To be called once, before any frame is sent or taken. */
    void grow(LinkLayout agreed) {
        int posted = layout.slots();
        layout = agreed;
        postReceivesFrom(posted);
    }

    private void postReceivesFrom(int first) {
        if (first < layout.slots()) {
            requests.postReceives(first, layout.slots() - first);
        }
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
        return requests.hasRoomFor(2 * REQUESTS_PER_FRAME);
    }

    @Override
    public void send(int slot, int frameBytes, boolean isSignalled) {
        // This frame returns credits. Receives that those do not need are posted while it is on its way.
        if (idleSlots > layout.idleSlots()) {
            postIdleSlots();
        }
        sendSlots.put(layout.frameIndex(slot) + FrameLayout.PAD, numbers.nextToSend());
        // The first frame is padded, so a path that drops large packets fails before a stream is on it.
        int length = hasSent ? frameBytes : layout.maxFrameBytes();
        requests.postSend(sendAddress + layout.frameIndex(slot), length, numbers.sent(), isSignalled);
        hasSent = true;
        if (idleSlots > layout.idleSlots() / 2) {
            postIdleSlots();
        }
    }

    @NotInlined
    private void postIdleSlots() {
        while (idleSlots > 0) {
            int count = Math.min(idleSlots, layout.slots() - firstIdleSlot);
            requests.postReceives(firstIdleSlot, count);
            firstIdleSlot = (firstIdleSlot + count) % layout.slots();
            idleSlots -= count;
        }
    }

    @Override
    public void fetch() {
        requests.reap();
    }

    @Override
    public boolean tryFetch() {
        return requests.poller.tryPoll();
    }

    @Override
    public boolean completesOnArrival() {
        return !isOnIwarp;
    }

    @Override
    public int completedFrames() {
        return requests.completedFrames();
    }

    @Override
    public int poll() {
        int length = requests.takeReceive();
        if (length == NO_FRAME) {
            return NO_FRAME;
        }
        int slot = numbers.taken() & (layout.slots() - 1);
        if (!numbers.take(receiveSlots.get(layout.frameIndex(slot) + FrameLayout.PAD))) {
            requests.fail(OUT_OF_ORDER);
            return NO_FRAME;
        }
        return length;
    }

    @Override
    public void stop() {
        queues.stop();
    }

    @Override
    public void release(int slot) {
        idleSlots++;
    }
}
