package io.rdmasock.core.protocol;

import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Nonce;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives frames within the peer's credits. A credit is a free slot at the peer, and every frame returns
 * those of the slots that this end has freed. Slots are freed in order, and only once their payload is safe, so a
 * returned credit also acknowledges its frame's bytes.
 */
final class FrameChannel {
    /** Payload leaves these credits alone: without them, two stalled peers could not tell each other of freed space. */
    private static final int RESERVE = 4;

    private static final int MAX_WAITING_CONTROLS = 16;
    /** Padding can leave a rendezvous buffer full with a third of it in use; an ACK must be due by then. */
    static final int ACKS_PER_WINDOW = 4;

    private static final int CACHE_LINE = 64;
    private static final int PREFETCH_SLOTS = 16;

    final FrameQueue queue;
    final LinkLayout layout;
    final ByteBuffer outgoing;
    final ByteBuffer incoming;

    /** How far a sender may run ahead of the reading application, which bounds what the receiver ever holds. */
    final long windowBytes;

    private final int slots;

    private final ControlQueue waiting = new ControlQueue();
    private final ControlFrame received = new ControlFrame();

    // Counts of frames, which wrap.
    private int sent;
    private int credited;
    private int arrived;
    private int freed;
    private int freedReported;

    private long consumed;
    private long consumedReported;
    private long consumedByPeer;
    private long ackBytes;
    private boolean ackRequested;

    /** An ACK is due when this many frames are free. */
    private int acknowledgeAtFreed;

    /** The latest frame's fields, each read from the peer's memory once. */
    private int length;

    private int bodyIndex;
    private int bodyBytes;

    FrameChannel(Link link) {
        queue = link.frames();
        layout = queue.layout();
        outgoing = queue.sendSlots();
        incoming = queue.receiveSlots();
        slots = layout.slots();
        windowBytes = (long) layout.rendezvousBytes() + layout.slotAreaBytes();
        setPeersWindow(windowBytes);
    }

    long minWindowBytes() {
        return layout.rendezvousBytes() == 0 ? windowBytes : layout.smallRendezvousBytes() / 2;
    }

    /** Makes ACKs frequent enough for a peer that stops after this many unread bytes. */
    void setPeersWindow(long bytes) {
        long most = layout.rendezvousBytes() == 0 ? windowBytes / ACKS_PER_WINDOW : layout.rendezvousBytes() / 8;
        ackBytes = Math.min(most, Math.max(minWindowBytes(), bytes) / ACKS_PER_WINDOW);
    }

    int slotOf(int frame) {
        return frame & (slots - 1);
    }

    /** Where the body of a frame that this end sends lies in {@link #outgoing}. */
    int bodyIndex(int frame) {
        return queue.sendIndex(slotOf(frame)) + FrameLayout.BODY;
    }

    int nextBodyIndex() {
        return bodyIndex(sent);
    }

    int maxBodyBytes() {
        return layout.maxFrameBytes() - FrameLayout.BODY;
    }

    int sent() {
        return sent;
    }

    int credited() {
        return credited;
    }

    long consumedByPeer() {
        return consumedByPeer;
    }

    private int credits() {
        return slots - (sent - credited);
    }

    /** How many frames of payload may be sent. */
    int payloadCredits() {
        return queue.canSend() ? credits() - RESERVE : 0;
    }

    /** Touches the next free slots all at once, so that a stream's writer does not wait for each cache line in turn. */
    void prefetchSlots() {
        // With few frames outstanding this would only delay a request whose answer is awaited.
        if ((sent & (PREFETCH_SLOTS - 1)) == 0 && sent - credited >= PREFETCH_SLOTS && credits() >= PREFETCH_SLOTS) {
            for (int i = 0; i < PREFETCH_SLOTS; i++) {
                int at = layout.frameIndex(slotOf(sent + i));
                outgoing.put(at, (byte) 0).put(at + Math.min(CACHE_LINE, layout.maxFrameBytes() - 1), (byte) 0);
            }
        }
    }

    boolean maySendPayload() {
        return payloadCredits() > 0;
    }

    /** Sends the frame whose body is at {@link #nextBodyIndex}. */
    void send(FrameType type, int payloadBytes, int bodyLength) {
        int slot = slotOf(sent++);
        int at = queue.sendIndex(slot);
        // Two fields at a time: type and freed, then length and consumed.
        outgoing.putInt(at + FrameLayout.TYPE, type.code | freed << Short.SIZE)
                .putLong(at + FrameLayout.LENGTH, payloadBytes | consumed << Integer.SIZE);
        freedReported = freed;
        consumedReported = consumed;
        ackRequested = false;
        queue.send(slot, FrameLayout.BODY + bodyLength);
    }

    /** Sends a control frame now or, in order, once there are credits. */
    void sendControl(FrameType type, long first, long second, long third) {
        waiting.add(type, first, second, third);
        flush();
    }

    void sendControl(FrameType type) {
        sendControl(type, 0, 0, 0);
    }

    void sendControl(FrameType type, long move) {
        sendControl(type, move, 0, 0);
    }

    void sendControl(FrameType type, long move, Nonce nonce) {
        sendControl(type, move, nonce.low(), nonce.high());
    }

    boolean hasWaitingControls() {
        return waiting.size() > 0;
    }

    void requestAck() {
        ackRequested = true;
    }

    void requestAckOnceFreed() {
        acknowledgeAtFreed = arrived;
        ackRequested |= freed == arrived;
    }

    /** Sends what is due and can be sent. */
    void flush() {
        while (hasWaitingControls() && credits() > 1 && queue.canSend()) {
            send(waiting.removeTo(outgoing, nextBodyIndex()), 0, FrameLayout.CONTROL_BODY_BYTES);
        }
        acknowledgeIfDue();
    }

    void acknowledgeIfDue() {
        if (ackIsDue() && queue.canSend()) {
            send(FrameType.ACK, 0, 0);
        }
    }

    private boolean ackIsDue() {
        // The last credit is kept for an ACK that gives the peer enough to answer with.
        if (freed - freedReported >= slots / 4) {
            return credits() > 0;
        }
        return (ackRequested || consumed - consumedReported >= ackBytes) && credits() > 1;
    }

    /** Takes the next frame, number {@code arrived() - 1}, and applies its counts. Returns null if there is none. */
    @Nullable
    FrameType receive(long payloadSent) throws ProtocolViolation {
        int frameBytes = queue.poll();
        if (frameBytes == FrameQueue.NO_FRAME) {
            return null;
        }
        if (arrived - freedReported >= slots || waiting.size() > MAX_WAITING_CONTROLS) {
            throw new ProtocolViolation("it sent more frames than it may");
        }
        int at = queue.receiveIndex(slotOf(arrived));
        FrameType type = FrameType.of(incoming.get(at + FrameLayout.TYPE));
        int newlyCredited = (incoming.getShort(at + FrameLayout.FREED) - credited) & 0xFFFF;
        long newlyConsumed = (incoming.getInt(at + FrameLayout.CONSUMED) - consumedByPeer) & 0xFFFFFFFFL;
        length = incoming.getInt(at + FrameLayout.LENGTH);
        bodyBytes = frameBytes - FrameLayout.BODY;
        if (type == null || bodyBytes < 0) {
            throw new ProtocolViolation("it sent a frame of no known kind");
        }
        if (newlyCredited > sent - credited || newlyConsumed > payloadSent - consumedByPeer) {
            throw new ProtocolViolation("it acknowledged what was never sent");
        }
        credited += newlyCredited;
        queue.credited(newlyCredited);
        bodyIndex = at + FrameLayout.BODY;
        consumedByPeer += newlyConsumed;
        arrived++;
        return type;
    }

    int length() {
        return length;
    }

    /** Returns the index of the latest frame's body, after checking that it has {@code needed} bytes. */
    int body(int needed) throws ProtocolViolation {
        if (needed < 0 || needed > bodyBytes) {
            throw new ProtocolViolation("it sent a frame with a wrong length");
        }
        return bodyIndex;
    }

    /** The latest frame as a control frame. The result is valid until the next call. */
    ControlFrame control(FrameType type) throws ProtocolViolation {
        return received.readFrom(type, incoming, body(FrameLayout.CONTROL_BODY_BYTES));
    }

    int arrived() {
        return arrived;
    }

    int freed() {
        return freed;
    }

    void freeOldest() {
        queue.release(slotOf(freed++));
        ackRequested |= freed == acknowledgeAtFreed;
    }

    long consumedReported() {
        return consumedReported;
    }

    void setConsumed(long total) {
        consumed = Math.max(consumed, total);
    }
}
