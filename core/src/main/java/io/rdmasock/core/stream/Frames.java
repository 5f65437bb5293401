package io.rdmasock.core.stream;

import io.rdmasock.core.link.Geometry;
import io.rdmasock.core.link.Link;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives frames within the peer's credits. A credit is a free slot at the peer, and every frame returns
 * those of the slots that this end has freed. Slots are freed in order, and only once their payload is safe, so a
 * returned credit also acknowledges its frame's bytes.
 */
final class Frames {
    /** Payload leaves these credits alone: without them, two stalled peers could not tell each other of freed space. */
    private static final int RESERVE = 4;

    private static final int MAX_WAITING_CONTROLS = 16;
    private static final int CACHE_LINE = 64;
    private static final int RUN = 16;

    final Link link;
    final Geometry geometry;
    final ByteBuffer outgoing;
    final ByteBuffer incoming;

    /** How far a sender may run ahead of the reading application, which bounds what the receiver ever holds. */
    final long windowBytes;

    private final int slots;
    private final int ackBytes;
    private final ArrayDeque<Control> waiting = new ArrayDeque<>();

    // Counts of frames, which wrap.
    private int sent;
    private int credited;
    private int arrived;
    private int freed;
    private int freedReported;

    private long consumed;
    private long consumedReported;
    private long consumedByPeer;
    private boolean ackRequested;

    /** The latest frame's fields, each read from the peer's memory once. */
    private int length;

    private int bodyBytes;

    Frames(Link link) {
        this.link = link;
        geometry = link.geometry();
        outgoing = link.sendSlots();
        incoming = link.receiveSlots();
        slots = geometry.slots();
        windowBytes = (long) geometry.bulkBytes() + geometry.slotAreaBytes();
        // Padding can leave the rendezvous buffer full with a third of it in use; an ACK must be due by then.
        ackBytes = geometry.bulkBytes() / 8;
    }

    int slotOf(int frame) {
        return frame & (slots - 1);
    }

    int bodyIndex(int frame) {
        return geometry.frameIndex(slotOf(frame)) + FrameLayout.BODY;
    }

    int maxBodyBytes() {
        return geometry.maxFrameBytes() - FrameLayout.BODY;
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
        return link.canSend() ? credits() - RESERVE : 0;
    }

    /** Writes to the next free slots all at once, so that a stream's writer does not wait for each cache line in turn. */
    void claimRun() {
        // Only with many frames outstanding: it would delay a request that is waited for.
        if ((sent & (RUN - 1)) == 0 && sent - credited >= RUN && credits() >= RUN) {
            for (int i = 0; i < RUN; i++) {
                int at = geometry.frameIndex(slotOf(sent + i));
                outgoing.put(at, (byte) 0).put(at + Math.min(CACHE_LINE, geometry.maxFrameBytes() - 1), (byte) 0);
            }
        }
    }

    boolean maySendPayload() {
        return payloadCredits() > 0;
    }

    /** Sends the frame whose body is at {@code bodyIndex(sent())}. */
    void send(FrameType type, int payloadBytes, int bodyLength) {
        int slot = slotOf(sent++);
        int at = geometry.frameIndex(slot);
        // Two fields at a time: type and freed, then length and consumed.
        outgoing.putInt(at + FrameLayout.TYPE, type.code | freed << Short.SIZE)
                .putLong(at + FrameLayout.LENGTH, payloadBytes | consumed << Integer.SIZE);
        freedReported = freed;
        consumedReported = consumed;
        ackRequested = false;
        link.send(slot, FrameLayout.BODY + bodyLength);
    }

    /** Sends now or, in order, once there are credits. */
    void send(Control control) {
        waiting.addLast(control);
        flush();
    }

    boolean hasWaitingControls() {
        return !waiting.isEmpty();
    }

    void requestAck() {
        ackRequested = true;
    }

    /** Sends what is due and can be sent. */
    void flush() {
        while (!waiting.isEmpty() && credits() > 1 && link.canSend()) {
            Control control = waiting.removeFirst();
            int at = bodyIndex(sent);
            outgoing.putLong(at, control.first())
                    .putLong(at + Long.BYTES, control.second())
                    .putLong(at + 2 * Long.BYTES, control.third());
            send(control.type(), 0, FrameLayout.CONTROL_BODY_BYTES);
        }
        acknowledgeIfDue();
    }

    void acknowledgeIfDue() {
        if (ackIsDue() && link.canSend()) {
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
    FrameType receive(long payloadSent) throws Violation {
        int frameBytes = link.poll();
        if (frameBytes == Link.NO_FRAME) {
            return null;
        }
        if (arrived - freedReported >= slots || waiting.size() > MAX_WAITING_CONTROLS) {
            throw new Violation("it sent more frames than it may");
        }
        int at = geometry.frameIndex(slotOf(arrived));
        FrameType type = FrameType.of(incoming.get(at + FrameLayout.TYPE));
        int newlyCredited = (incoming.getShort(at + FrameLayout.FREED) - credited) & 0xFFFF;
        long newlyConsumed = (incoming.getInt(at + FrameLayout.CONSUMED) - consumedByPeer) & 0xFFFFFFFFL;
        length = incoming.getInt(at + FrameLayout.LENGTH);
        bodyBytes = frameBytes - FrameLayout.BODY;
        if (type == null || bodyBytes < 0) {
            throw new Violation("it sent a frame of no known kind");
        }
        if (newlyCredited > sent - credited || newlyConsumed > payloadSent - consumedByPeer) {
            throw new Violation("it acknowledged what was never sent");
        }
        credited += newlyCredited;
        consumedByPeer += newlyConsumed;
        arrived++;
        return type;
    }

    int length() {
        return length;
    }

    /** Where the latest frame's body is, given that it must have {@code needed} bytes. */
    int body(int needed) throws Violation {
        if (needed < 0 || needed > bodyBytes) {
            throw new Violation("it sent a frame with a wrong length");
        }
        return bodyIndex(arrived - 1);
    }

    Control control(FrameType type) throws Violation {
        int at = body(FrameLayout.CONTROL_BODY_BYTES);
        return new Control(
                type, incoming.getLong(at), incoming.getLong(at + Long.BYTES), incoming.getLong(at + 2 * Long.BYTES));
    }

    int arrived() {
        return arrived;
    }

    int freed() {
        return freed;
    }

    void freeOldest() {
        link.release(slotOf(freed++));
    }

    long consumedReported() {
        return consumedReported;
    }

    void setConsumed(long total) {
        consumed = Math.max(consumed, total);
    }
}
