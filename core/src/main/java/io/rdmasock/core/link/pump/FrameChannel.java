package io.rdmasock.core.link.pump;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Sends and receives a queue pair's frames within the peer's credits. A credit is a free slot at the peer, and every
 * frame returns those of the slots that this end has freed. Slots are freed in order, and only once their payload is
 * safe, so a returned credit also acknowledges its frame's bytes. Guarded by the {@link Pump}.
 *
 * <p>The newest frame can be <i>held</i>, so that more payload can be added to it. It counts as sent, like a frame that
 * is slow to arrive, and is posted ahead of any other.
 */
final class FrameChannel {
    /** Payload leaves these credits alone: without them, two stalled peers could not tell each other of freed space. */
    private static final int RESERVE = 4;

    /** Padding can leave a rendezvous buffer full with a third of it in use; an ACK must be due by then. */
    static final int ACKS_PER_WINDOW = 4;

    /** No more payload than this goes without a request for its completion. */
    static final int UNSIGNALLED_BYTES = 32 << 10;

    /** The send queue's entries are freed only by a completion. */
    private static final int UNSIGNALLED_FRAMES = 16;

    /** Stands for the offset of payload that lies in its frame, and not in the rendezvous buffer. */
    static final int EAGER = -1;

    final FrameQueue queue;
    final RoundTripMeter roundTrip;
    final LinkLayout layout;
    final ByteBuffer outgoing;
    final ByteBuffer incoming;

    private final RendezvousWriter writer;
    private final int slots;
    private final int window;

    /** The link's own control frames that wait for credits. */
    private final ControlQueue waiting = new ControlQueue();

    private final ControlFrame toSend = new ControlFrame();
    private final ControlFrame received = new ControlFrame();

    // Counts of frames, which wrap.
    private int sent;
    private int credited;
    private int signalled;
    private int sentBeforeAcks;
    private int arrived;
    private int freed;
    private int freedReported;

    private int unsignalledBytes;
    private boolean ackRequested;
    private boolean isStopped;

    /** An ACK is due when this many frames are free. */
    private int acknowledgeAtFreed;

    /** The payload of the held frame, or 0 if there is none. */
    int heldBytes;

    int heldOffset;
    private int heldStream;
    private int heldConsumed;

    // The latest frame's fields, each read from the peer's memory once.
    int stream;
    int length;
    int consumed;
    private int bodyIndex;

    FrameChannel(FrameQueue queue, RendezvousWriter writer, Environment environment) {
        this.queue = queue;
        this.writer = writer;
        roundTrip = new RoundTripMeter(environment);
        layout = queue.layout();
        outgoing = queue.sendSlots();
        incoming = queue.receiveSlots();
        slots = layout.slots();
        window = layout.credits();
    }

    int slotOf(int frame) {
        return frame & (slots - 1);
    }

    /** Numbers the records of all slots. A frame other than a BATCH has one at most, and those lie side by side. */
    int entryOf(int slot, int record) {
        return record * slots + slot;
    }

    /** Where the body of a frame that this end sends lies in {@link #outgoing}. */
    int bodyIndex(int frame) {
        return layout.frameIndex(slotOf(frame)) + FrameLayout.BODY;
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

    /** How many frames are known to lie in the peer's memory, whether or not its agent has seen them. */
    int delivered() {
        return queue.completesOnArrival() && queue.completedFrames() - credited > 0
                ? queue.completedFrames()
                : credited;
    }

    /** Whether the device is going to say that more frames are delivered. */
    boolean awaitsCompletion() {
        return queue.completesOnArrival() && signalled - delivered() > 0;
    }

    /** Whether a frame other than an ACK may not have arrived. */
    boolean isInDoubt() {
        return sentBeforeAcks - delivered() > 0;
    }

    private int credits() {
        return !isStopped && queue.canSend() ? window - (sent - credited) : 0;
    }

    boolean maySendPayload() {
        return credits() > RESERVE;
    }

    /** The last credit is kept for an ACK that gives the peer enough to answer with. */
    boolean maySendControl() {
        return credits() > 1;
    }

    /** Sends the frame whose body is at {@link #nextBodyIndex}. */
    void send(FrameType type, int number, int consumedOfStream, int bodyBytes, int payloadBytes) {
        postHeld();
        sent++;
        post(type, number, consumedOfStream, bodyBytes, payloadBytes);
    }

    /** Begins a frame for the payload that lies at this offset of the rendezvous buffer, or at {@link #nextBodyIndex}. */
    void hold(int number, int consumedOfStream, int offset, int payloadBytes) {
        postHeld();
        sent++;
        heldStream = number;
        heldConsumed = consumedOfStream;
        heldOffset = offset;
        heldBytes = payloadBytes;
    }

    /** Does nothing if no frame is held. */
    void postHeld() {
        int bytes = heldBytes;
        heldBytes = 0;
        if (bytes == 0 || isStopped) {
            return;
        }
        int bodyBytes = bytes;
        if (heldOffset != EAGER) {
            writer.post(heldOffset, bytes);
            bodyBytes = putRange(sent - 1, heldOffset, bytes);
        }
        FrameType eager = heldStream == FrameLayout.NO_STREAM ? FrameType.BATCH : FrameType.DATA;
        post(heldOffset == EAGER ? eager : FrameType.WROTE, heldStream, heldConsumed, bodyBytes, bytes);
    }

    /** Puts the body of a WROTE in the frame, and returns its length. */
    int putRange(int frame, int offset, int bytes) {
        outgoing.putLong(bodyIndex(frame), offset | (long) bytes << Integer.SIZE);
        return FrameLayout.WROTE_BODY_BYTES;
    }

    /** Posts the newest frame. */
    @NotInlined
    private void post(FrameType type, int number, int consumedOfStream, int bodyBytes, int payloadBytes) {
        unsignalledBytes += payloadBytes;
        // A peer that is paused returns no credits, so the last ones have to show that the link lives.
        boolean isSignalled = unsignalledBytes >= UNSIGNALLED_BYTES
                || sent - signalled >= UNSIGNALLED_FRAMES
                || window - (sent - credited) <= RESERVE;
        int slot = slotOf(sent - 1);
        int at = layout.frameIndex(slot);
        // Several fields at a time: type and freed, then stream, length and consumed.
        outgoing.putInt(at + FrameLayout.TYPE, type.code | freed << Short.SIZE)
                .putLong(at + FrameLayout.STREAM, FrameLayout.streamFields(number, bodyBytes, consumedOfStream));
        freedReported = freed;
        ackRequested = false;
        if (type != FrameType.ACK) {
            sentBeforeAcks = sent;
        }
        if (isSignalled) {
            signalled = sent;
            unsignalledBytes = 0;
        }
        queue.send(slot, FrameLayout.BODY + bodyBytes, isSignalled);
        if (isSignalled) {
            roundTrip.posted(sent);
        }
    }

    /** Sends the oldest frame of the queue. */
    void sendOldest(ControlQueue controls, int number, int consumedOfStream) {
        ControlFrame frame = controls.removeTo(toSend);
        int body = nextBodyIndex();
        outgoing.putLong(body, frame.first())
                .putLong(body + Long.BYTES, frame.second())
                .putLong(body + 2 * Long.BYTES, frame.third());
        send(frame.type(), number, consumedOfStream, FrameLayout.CONTROL_BODY_BYTES, 0);
    }

    /** Sends a frame of the link's own now or, in order, once there are credits. Returns false if too many wait. */
    boolean sendControl(FrameType type, long first, long second, long third) {
        boolean isQueued = waiting.add(type, first, second, third);
        flush();
        return isQueued;
    }

    void sendControl(FrameType type) {
        sendControl(type, 0, 0, 0);
    }

    /** Sends a frame whose arrival the device or the peer confirms, unless one is under way. */
    void probe() {
        if (!awaitsCompletion() && maySendControl()) {
            askForConfirmation();
        }
    }

    /** Has the device say when all earlier frames are complete, and the peer when it has freed them. */
    void askForConfirmation() {
        postHeld();
        unsignalledBytes = UNSIGNALLED_BYTES;
        sendControl(FrameType.ACK_WHEN_READ);
    }

    void requestAck() {
        ackRequested = true;
    }

    void requestAckOnceFreed() {
        acknowledgeAtFreed = arrived;
    }

    /** Sends what is due and can be sent. */
    @NotInlined
    void flush() {
        while (!waiting.isEmpty() && maySendControl()) {
            sendOldest(waiting, FrameLayout.NO_STREAM, 0);
        }
        if (freed - freedReported >= slots / 4 ? credits() > 0 : ackRequested && maySendControl()) {
            send(FrameType.ACK, FrameLayout.NO_STREAM, 0, 0, 0);
        }
    }

    /** Takes the next frame, number {@code arrived() - 1}, and applies its credits. Returns null if there is none. */
    @Nullable
    FrameType receive() throws ProtocolViolation {
        int frameBytes = queue.poll();
        if (frameBytes == FrameQueue.NO_FRAME) {
            return null;
        }
        if (arrived - freedReported >= window) {
            throw new ProtocolViolation("it sent more frames than it may");
        }
        int at = layout.frameIndex(slotOf(arrived));
        FrameType type = FrameType.of(incoming.get(at + FrameLayout.TYPE));
        int newlyCredited = (incoming.getShort(at + FrameLayout.FREED) - credited) & 0xFFFF;
        stream = incoming.getChar(at + FrameLayout.STREAM);
        length = incoming.getChar(at + FrameLayout.LENGTH);
        consumed = incoming.getInt(at + FrameLayout.CONSUMED);
        if (type == null || length > frameBytes - FrameLayout.BODY) {
            throw new ProtocolViolation("it sent a frame of no known kind or length");
        }
        if (newlyCredited > sent - credited - (heldBytes > 0 ? 1 : 0)) {
            throw new ProtocolViolation("it acknowledged what was never sent");
        }
        credited += newlyCredited;
        bodyIndex = at + FrameLayout.BODY;
        arrived++;
        return type;
    }

    /** Returns the index of the latest frame's body, after checking that it has {@code needed} bytes. */
    int body(int needed) throws ProtocolViolation {
        if (needed > length) {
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
        int slot = slotOf(freed++);
        if (!isStopped) {
            queue.release(slot);
        }
        ackRequested |= freed == acknowledgeAtFreed;
    }

    /** Nothing is sent or posted from now on. */
    void stop() {
        isStopped = true;
    }
}
