package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Leaves payload where it arrived until the application takes it, and frees the slots behind it. */
final class LinkReceiver {
    private final FrameChannel frames;
    private final @Nullable RendezvousWriter writer;
    private final Traffic traffic;

    // By slot: what is unread of its frame's payload, and where that starts.
    private final int[] lengths;
    private final int[] indexes;
    private final boolean[] inRendezvous;

    private @Nullable ByteBuffer rendezvous;

    /** Whether the peer has asked for a buffer, and has not given it back. */
    private boolean asked;

    private long announcedWindow = Long.MAX_VALUE;
    private long receivedAtReview;
    private long receivedBytes;
    private long heldBytes;

    LinkReceiver(FrameChannel frames, @Nullable RendezvousWriter writer, Traffic traffic) {
        this.frames = frames;
        this.writer = writer;
        this.traffic = traffic;
        lengths = new int[frames.layout.slots()];
        indexes = new int[lengths.length];
        inRendezvous = new boolean[lengths.length];
    }

    long receivedBytes() {
        return receivedBytes;
    }

    long heldBytes() {
        return heldBytes;
    }

    /** Whether unread payload keeps so many slots that the peer may be unable to send its control frames. */
    boolean slotsHalfFull() {
        return frames.arrived() - frames.freed() >= lengths.length / 2;
    }

    void onData() throws ProtocolViolation {
        int length = frames.length();
        hold(frames.body(length), length, false);
        traffic.eagerReceived += length;
    }

    void onWrote() throws ProtocolViolation {
        int length = frames.length();
        int offset = frames.incoming.getInt(frames.body(FrameLayout.WROTE_BODY_BYTES));
        if (rendezvous == null || offset < 0 || length < 0 || length > rendezvous.capacity() - offset) {
            throw new ProtocolViolation("it wrote outside its grant");
        }
        hold(offset, length, true);
        traffic.rendezvousReceived += length;
    }

    private void hold(int index, int length, boolean isRendezvous) throws ProtocolViolation {
        if (receivedBytes + length - frames.consumedReported() > frames.windowBytes) {
            throw new ProtocolViolation("it sent past its window");
        }
        int slot = frames.slotOf(frames.arrived() - 1);
        lengths[slot] = length;
        indexes[slot] = index;
        inRendezvous[slot] = isRendezvous;
        receivedBytes += length;
        heldBytes += length;
    }

    /** A grant serves until it is released: returned credits hand its ranges out again, ahead of need. */
    void onAsk() throws ProtocolViolation {
        if (asked) {
            throw new ProtocolViolation("it asked for a second grant");
        }
        asked = true;
        tryToGrant();
    }

    private void tryToGrant() {
        Grant grant = writer == null ? null : writer.grant();
        if (grant != null) {
            rendezvous = grant.memory();
            frames.sendControl(FrameType.GRANT, grant.address(), grant.key(), rendezvous.capacity());
            updateAckInterval();
        }
    }

    /** An ASK that found no memory stands, and is tried again for as long as the peer sends. */
    void review() {
        if (asked && rendezvous == null && receivedBytes != receivedAtReview) {
            tryToGrant();
        }
        receivedAtReview = receivedBytes;
    }

    void onRelease() throws ProtocolViolation {
        if (rendezvous == null || holdsRendezvousBytes()) {
            throw new ProtocolViolation("it released a buffer that it may not");
        }
        asked = false;
        rendezvous = null;
        requireNonNull(writer).revokeGrant();
        updateAckInterval();
    }

    private boolean holdsRendezvousBytes() {
        for (int frame = frames.freed(); frame != frames.arrived(); frame++) {
            if (lengths[frames.slotOf(frame)] > 0 && inRendezvous[frames.slotOf(frame)]) {
                return true;
            }
        }
        return false;
    }

    void onWindow(long bytes) {
        announcedWindow = bytes;
        updateAckInterval();
    }

    private void updateAckInterval() {
        frames.setPeersWindow(Math.min(announcedWindow, rendezvous == null ? Long.MAX_VALUE : rendezvous.capacity()));
    }

    /** Drops the unread payload. That acknowledges it, so the peer must have sent it again already. */
    void discard() {
        Arrays.fill(lengths, 0);
        heldBytes = 0;
        freeReadSlots();
    }

    /** Moves up to {@code limit} bytes, and returns how many. */
    long moveTo(Sink sink, long limit) {
        long total = beginRead(limit);
        for (long left = total, step; left > 0; left -= step) {
            int slot = frames.slotOf(frames.freed());
            step = Math.min(left, lengths[slot]);
            sink.takeFrom(memoryOf(slot), indexes[slot], (int) step);
            advance(slot, (int) step);
        }
        return total;
    }

    /** Fills the buffer as far as it can, and returns the count. */
    int moveTo(ByteBuffer buffer) {
        int total = (int) beginRead(buffer.remaining());
        int position = buffer.position();
        for (int done = 0, step; done < total; done += step) {
            int slot = frames.slotOf(frames.freed());
            step = Math.min(total - done, lengths[slot]);
            buffer.put(position + done, memoryOf(slot), indexes[slot], step);
            advance(slot, step);
        }
        buffer.position(position + total);
        return total;
    }

    private long beginRead(long limit) {
        long total = Math.min(limit, heldBytes);
        traffic.calls += Long.signum(total);
        return total;
    }

    private ByteBuffer memoryOf(int slot) {
        return inRendezvous[slot] ? requireNonNull(rendezvous) : frames.incoming;
    }

    private void advance(int slot, int count) {
        indexes[slot] += count;
        lengths[slot] -= count;
        heldBytes -= count;
        freeReadSlots();
    }

    void freeReadSlots() {
        while (frames.freed() != frames.arrived() && lengths[frames.slotOf(frames.freed())] == 0) {
            frames.freeOldest();
        }
    }
}
