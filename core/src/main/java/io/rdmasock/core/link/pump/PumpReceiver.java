package io.rdmasock.core.link.pump;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.ProtocolViolation;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.Sink;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Resume;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Takes the frames off a queue pair, and checks them. Payload stays where it arrived until its reader takes it, which
 * costs one copy. If that holds other streams up, it is <i>spilled</i> into its stream's queue. So a reader that stops
 * keeps no slot. Guarded by the {@link Pump}.
 */
@SuppressWarnings("ReferenceEquality")
final class PumpReceiver {
    private final Pump pump;
    private final FrameChannel frames;
    private final PumpSender sender;
    private final RendezvousWriter writer;

    private final int slots;

    // By entry: a record's stream, what is unread of its payload, where that starts, and the stream's next entry.
    private final @Nullable PumpStream[] owners;
    private final int[] lengths;
    private final int[] indexes;
    private final int[] nextEntries;

    /** By slot: how many of its frame's records have unread payload. */
    private final int[] unreadRecords;

    /** By slot: how much of the rendezvous buffer its frame takes. */
    private final int[] rendezvousBytes;

    private @Nullable ByteBuffer rendezvous;
    private int heldRendezvousBytes;
    private int unreportedRendezvousBytes;

    /** So much of the rendezvous buffer is worth an ACK. */
    private int ackBytes = Integer.MAX_VALUE;

    /** Set once any stream has proved the peer. Until then it gets no key. */
    boolean isPeerProven;

    private boolean needsAck;
    private boolean hasRecalled;

    PumpReceiver(Pump pump, FrameChannel frames, PumpSender sender, RendezvousWriter writer) {
        this.pump = pump;
        this.frames = frames;
        this.sender = sender;
        this.writer = writer;
        slots = frames.layout.slots();
        owners = new PumpStream[slots * FrameLayout.MAX_RECORDS];
        lengths = new int[owners.length];
        indexes = new int[owners.length];
        nextEntries = new int[owners.length];
        unreadRecords = new int[slots];
        rendezvousBytes = new int[slots];
    }

    /** Handles the frames that have arrived, and no more than the peer could have outstanding. Returns if any had. */
    @NotInlined
    boolean receive() throws ProtocolViolation {
        int before = frames.arrived();
        while (frames.arrived() - before < slots) {
            FrameType type = frames.receive();
            if (type == null) {
                break;
            }
            sender.unacknowledged.retireAcknowledged();
            needsAck |= type != FrameType.ACK;
            if (frames.stream == FrameLayout.NO_STREAM) {
                onLinkFrame(type);
            } else if (type == FrameType.JOIN) {
                pump.joined(frames.stream, frames.control(type));
            } else {
                onStreamFrame(type, pump.streamOf(frames.stream));
            }
            freeReadSlots();
        }
        return frames.arrived() != before;
    }

    private void onLinkFrame(FrameType type) throws ProtocolViolation {
        if (type == FrameType.BATCH) {
            onBatch();
        } else if (type == FrameType.ASK) {
            onAsk(frames.control(type).first() == 0);
        } else if (type == FrameType.GRANT) {
            sender.lease.granted(frames.control(type));
        } else if (type == FrameType.RELEASE) {
            onRelease();
        } else if (type == FrameType.RECALL) {
            sender.lease.isRecalled = true;
        } else if (type == FrameType.ACK_WHEN_READ) {
            frames.requestAckOnceFreed();
        } else if (type != FrameType.ACK) {
            throw new ProtocolViolation("it sent a stream's frame without a stream");
        }
    }

    private void onStreamFrame(FrameType type, @Nullable PumpStream stream) throws ProtocolViolation {
        if (stream == null) {
            pump.withdrew(frames.stream, type);
            return;
        }
        takeConsumed(stream, frames.consumed);
        if (type == FrameType.DATA) {
            hold(stream, 0, frames.body(0), frames.length, false);
        } else if (type == FrameType.WROTE) {
            onWrote(stream);
        } else if (type == FrameType.CLOSE) {
            stream.isClosedByPeer = true;
            pump.tellOwner(stream);
            pump.freeIfClosed(stream);
        } else if (type != FrameType.ACK && !stream.isClosed()) {
            ControlFrame frame = frames.control(type);
            if (!stream.controlsToTake.add(type, frame.first(), frame.second(), frame.third())) {
                throw new ProtocolViolation("it sent more control frames than it may");
            }
            pump.tellOwner(stream);
        }
    }

    private void takeConsumed(PumpStream stream, int consumed) throws ProtocolViolation {
        long newlyConsumed = (consumed - stream.consumedByPeer) & 0xFFFFFFFFL;
        if (stream.isClosedByPeer || newlyConsumed > stream.sent - stream.consumedByPeer) {
            throw new ProtocolViolation("it named a closed stream, or acknowledged what was never sent");
        }
        if (newlyConsumed > 0) {
            stream.consumedByPeer += newlyConsumed;
            pump.wake(stream, POLLOUT);
        }
    }

    @NotInlined
    private void onBatch() throws ProtocolViolation {
        int at = frames.body(0);
        int end = at + frames.length;
        for (int record = 0; at < end; record++) {
            if (record == FrameLayout.MAX_RECORDS || end - at < FrameLayout.RECORD_HEADER_BYTES) {
                throw new ProtocolViolation("it sent a batch with a wrong length");
            }
            long fields = frames.incoming.getLong(at);
            at += FrameLayout.RECORD_HEADER_BYTES;
            PumpStream stream = pump.streamOf((char) fields);
            int length = (char) (fields >>> Short.SIZE);
            if (stream == null || length > end - at) {
                throw new ProtocolViolation("it sent a record with a wrong length, or of a stream that is not open");
            }
            takeConsumed(stream, (int) (fields >>> Integer.SIZE));
            hold(stream, record, at, length, false);
            at += length;
        }
    }

    private void onWrote(PumpStream stream) throws ProtocolViolation {
        int body = frames.body(FrameLayout.WROTE_BODY_BYTES);
        int offset = frames.incoming.getInt(body);
        int length = frames.incoming.getInt(body + Integer.BYTES);
        if (rendezvous == null || offset < 0 || length < 0 || length > rendezvous.capacity() - offset) {
            throw new ProtocolViolation("it wrote outside its grant");
        }
        hold(stream, 0, offset, length, true);
    }

    private void hold(PumpStream stream, int record, int index, int length, boolean isRendezvous)
            throws ProtocolViolation {
        if (!stream.expectsPayload) {
            throw new ProtocolViolation("it sent payload before its proof");
        }
        int slot = frames.slotOf(frames.arrived() - 1);
        rendezvousBytes[slot] = isRendezvous ? length : 0;
        heldRendezvousBytes += rendezvousBytes[slot];
        if (stream.isClosed() || length == 0) {
            return;
        }
        if (stream.unread + length > Resume.MAX_REPLAY_BYTES) {
            throw new ProtocolViolation("it sent past its window");
        }
        int entry = frames.entryOf(slot, record);
        // No call comes between these changes, so an error can't leave them half done.
        if (owners[entry] != stream) {
            owners[entry] = stream;
        }
        lengths[entry] = length;
        indexes[entry] = index;
        unreadRecords[slot]++;
        if (stream.heldRecords++ == 0) {
            stream.firstEntry = entry;
        } else {
            nextEntries[stream.lastEntry] = entry;
        }
        stream.lastEntry = entry;
        stream.unread += length;
        stream.traffic.rendezvousReceived += rendezvousBytes[slot];
        stream.traffic.eagerReceived += length - rendezvousBytes[slot];
        pump.wake(stream, POLLIN);
    }

    /** A grant serves until it is released: returned credits hand its ranges out again, ahead of need. */
    private void onAsk(boolean peerAffordsWhole) throws ProtocolViolation {
        if (rendezvous != null || !isPeerProven) {
            throw new ProtocolViolation("it asked for a grant that it may not have");
        }
        Grant grant = writer.grant(peerAffordsWhole && writer.affordsWholeBuffer());
        rendezvous = grant == null ? null : grant.memory();
        hasRecalled = false;
        if (rendezvous != null) {
            ackBytes =
                    Math.min(rendezvous.capacity(), frames.layout.hotRendezvousBytes()) / FrameChannel.ACKS_PER_WINDOW;
        }
        boolean isAnswered = grant == null
                ? frames.sendControl(FrameType.GRANT, 0, 0, 0)
                : frames.sendControl(
                        FrameType.GRANT,
                        grant.address(),
                        grant.key(),
                        grant.memory().capacity());
        if (!isAnswered) {
            throw new ProtocolViolation("it asks for grants, and takes no answer");
        }
    }

    /** To be called four times a second. */
    void reviewGrant() {
        if (rendezvous != null && !hasRecalled && writer.isMemoryShort()) {
            hasRecalled = frames.sendControl(FrameType.RECALL, 0, 0, 0);
        }
    }

    private void onRelease() throws ProtocolViolation {
        if (rendezvous == null || heldRendezvousBytes > 0) {
            throw new ProtocolViolation("it released a buffer that it may not");
        }
        rendezvous = null;
        writer.revokeGrant();
    }

    /** Moves up to {@code limit} of the bytes that the stream has in slots. A null sink drops them. */
    @NotInlined
    long moveTo(PumpStream stream, @Nullable Sink sink, long limit) {
        long left = limit;
        for (int step; left > 0 && stream.heldRecords > 0; left -= step) {
            int entry = stream.firstEntry;
            int slot = frames.slotOf(entry);
            step = (int) Math.min(left, lengths[entry]);
            if (sink != null) {
                sink.takeFrom(
                        rendezvousBytes[slot] > 0 ? requireNonNull(rendezvous) : frames.incoming, indexes[entry], step);
            }
            indexes[entry] += step;
            lengths[entry] -= step;
            if (lengths[entry] == 0) {
                stream.firstEntry = nextEntries[entry];
                unreadRecords[slot]--;
                stream.heldRecords--;
            }
        }
        return limit - left;
    }

    void freeReadSlots() {
        while (holdsSlots() && unreadRecords[frames.slotOf(frames.freed())] == 0) {
            int slot = frames.slotOf(frames.freed());
            heldRendezvousBytes -= rendezvousBytes[slot];
            unreportedRendezvousBytes += rendezvousBytes[slot];
            rendezvousBytes[slot] = 0;
            frames.freeOldest();
        }
        if (unreportedRendezvousBytes >= ackBytes) {
            unreportedRendezvousBytes = 0;
            frames.requestAck();
        }
    }

    boolean holdsSlots() {
        return frames.freed() != frames.arrived();
    }

    /** Whether the peer may soon have to wait for what is unread. */
    boolean isCrowded() {
        return areSlotsHalfFull() || heldRendezvousBytes >= ackBytes;
    }

    private boolean areSlotsHalfFull() {
        return frames.arrived() - frames.freed() >= slots / 2;
    }

    /** A lone stream's reader frees its slots itself, unless this end's own frames wait for credits. */
    void spillIfShared() {
        while (areSlotsHalfFull() && (oldestOwner().heldRecords < slots / 2 || sender.hasWaitingStreams())) {
            spill(oldestOwner());
        }
    }

    void spillAll() {
        while (holdsSlots()) {
            spill(oldestOwner());
        }
    }

    private PumpStream oldestOwner() {
        int entry = frames.slotOf(frames.freed());
        while (lengths[entry] == 0) {
            entry += slots;
        }
        return requireNonNull(owners[entry]);
    }

    @NotInlined
    private void spill(PumpStream stream) {
        StackRoom.require();
        while (stream.heldRecords > 0) {
            // A lack of memory then ends the link, but leaves the stream whole.
            int room = stream.spilled.makeRoom();
            stream.beginChange();
            moveTo(stream, stream.spilled, room);
            stream.endChange();
        }
        if (stream.spilled.room() == 0) {
            stream.lacksQueueRoom = true;
            pump.tellOwner(stream);
        }
        freeReadSlots();
    }

    /** Whether frames other than ACKs have come since the last call. */
    boolean takeNeedForAck() {
        boolean needed = needsAck;
        needsAck = false;
        return needed;
    }
}
