package io.rdmasock.core.link.pump;

import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.link.DirectSource;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Puts the streams' bytes on a queue pair: a small write as an eager SEND, and a large one as an RDMA_WRITE into the
 * peer's granted buffer. What the link has no room for waits in its stream, and those streams take turns. Guarded by
 * the {@link Pump}.
 */
final class PumpSender {
    /** A stream keeps this much for a link that is full. With the unsignalled bytes, it is what TCP takes at once. */
    static final int PENDING_BYTES = 32 << 10;

    /** A write that takes this many frames costs more CPU than it would on TCP. */
    private static final int FRAMES_WORSE_THAN_TCP = 128;

    /** From {@link #reserve}. */
    static final int NO_ROOM = -1;

    /** The wire carries about this much in the time that one more chunk costs the two ends. */
    private static final int CHUNK_COST_BYTES = 4 << 10;

    final GrantLease lease;
    final WriteRun run;
    final RetransmitQueue unacknowledged;
    final ZeroCopySender zeroCopy;
    final long eagerLimit;

    private final Pump pump;
    private final FrameChannel frames;
    private final int eagerFrameBytes;

    // What the last reserve has found: room in the held frame, or none on the link.
    // An enum would cost every write the collector's barrier.
    private boolean growsHeldFrame;
    private boolean isQueued;

    /** A quick write passes through here to its stream's queue. */
    private final ByteBuffer transit;

    /** The streams that have control frames to send, and those that have bytes. */
    private final StreamQueue withControls;

    private final StreamQueue withBytes;

    /** The stream that waits for room with nothing queued. */
    private @Nullable PumpStream waitingForRoom;

    PumpSender(Pump pump, FrameChannel frames, RendezvousWriter writer, int streams) {
        this.pump = pump;
        this.frames = frames;
        eagerFrameBytes = frames.maxBodyBytes();
        eagerLimit = pump.terms.eagerLimitOr(eagerFrameBytes);
        transit = ByteBuffer.allocate(eagerFrameBytes);
        run = new WriteRun(pump.terms.environment());
        lease = new GrantLease(frames, writer);
        unacknowledged = new RetransmitQueue(frames, lease);
        zeroCopy = new ZeroCopySender(frames, writer.zeroCopy(), unacknowledged);
        withControls = new StreamQueue(streams);
        withBytes = new StreamQueue(streams);
    }

    boolean hasWaitingStreams() {
        return withControls.size() > 0 || withBytes.size() > 0;
    }

    /** Whether a write of one frame can go out at once. */
    boolean isOpenFor(PumpStream stream) {
        return stream.mayWrite && stream.pending.isEmpty() && frames.maySendPayload();
    }

    boolean hasRoom(PumpStream stream) {
        if (mayQueueLargeWrites(stream)) {
            return stream.pending.remaining() <= PENDING_BYTES / 2;
        }
        boolean hasRoom = isOpenFor(stream) && !lease.isFull();
        waitingForRoom = hasRoom ? waitingForRoom : stream;
        return hasRoom;
    }

    /** The queue costs a copy, which is worth it only to keep a turn among other streams, or until there is a buffer. */
    private boolean mayQueueLargeWrites(PumpStream stream) {
        return !stream.equals(zeroCopy.owner) && (pump.openStreams() > 1 || !stream.mayWrite || !lease.isUsable());
    }

    /** The buffer that a quick write of this length is copied to. */
    ByteBuffer bufferFor(int length) {
        return isQueued ? transit : length > eagerLimit ? requireNonNull(lease.buffer()) : frames.outgoing;
    }

    /** Returns where in that buffer a quick write is to go whole, or {@link #NO_ROOM}. Nothing changes before its commit. */
    int reserve(PumpStream stream, int length) {
        boolean isLarge = length > eagerLimit;
        int held = frames.heldBytes;
        growsHeldFrame = held > 0
                && run.isStreaming(stream.number)
                && isLarge == (frames.heldOffset != FrameChannel.EAGER)
                && length <= mostHeldBytes(isLarge) - held;
        isQueued = !growsHeldFrame && !isOpenFor(stream);
        if (isQueued) {
            boolean staysWritable =
                    mayQueueLargeWrites(stream) && stream.pending.remaining() + length <= PENDING_BYTES / 2;
            return !isLarge && length <= eagerFrameBytes && staysWritable ? 0 : NO_ROOM;
        }
        if (isLarge) {
            return reserveRange(growsHeldFrame ? frames.heldOffset + held : lease.ring.start(length), length);
        }
        return growsHeldFrame
                ? frames.bodyIndex(frames.sent() - 1) + held
                : length <= eagerFrameBytes ? frames.nextBodyIndex() : NO_ROOM;
    }

    /** The stream has to stay writable, and must not overtake those that wait for room. */
    private int reserveRange(int start, int length) {
        boolean fits = withBytes.size() == 0
                && lease.isSettled()
                && length <= chunkBytes(length)
                && lease.ring.roomAt(start) - length >= frames.layout.pageBytes();
        return fits ? start : NO_ROOM;
    }

    private int mostHeldBytes(boolean isLarge) {
        return isLarge ? Math.min(FrameChannel.UNSIGNALLED_BYTES, mostChunkBytes()) : eagerFrameBytes;
    }

    /** Sends the write that has been copied to its reserved place, queues it, or holds it back for more. */
    void commit(PumpStream stream, int index, int length) {
        if (isQueued) {
            // A later write could otherwise be added to the held frame, and overtake this one.
            frames.postHeld();
            stream.beginChange();
            stream.queuesSmallWrite(length);
            stream.pending.takeFrom(transit, 0, length);
            stream.endChange();
            bytesAreDue(stream);
            return;
        }
        boolean isLarge = length > eagerLimit;
        if (growsHeldFrame) {
            if (isLarge) {
                lease.ring.grow(length);
            }
            count(stream, length, isLarge);
            unacknowledged.grow(stream, length);
            frames.heldBytes += length;
        } else {
            hold(stream, isLarge ? index : FrameChannel.EAGER, length);
        }
        run.wrote(stream.number);
        boolean holds = run.isStreaming(stream.number)
                && length <= mostHeldBytes(isLarge) - frames.heldBytes
                && (growsHeldFrame || pump.waits.mayHoldWrite());
        if (!holds) {
            frames.postHeld();
        }
    }

    /** Begins a frame for bytes that have been copied. */
    private void hold(PumpStream stream, int offset, int length) {
        record(stream, offset, length, RetransmitQueue.COPIED);
        frames.hold(stream.number, stream.reportConsumed(), offset, length);
    }

    private void record(PumpStream stream, int offset, int length, int applicationIndex) {
        if (offset != FrameChannel.EAGER) {
            lease.ring.take(offset, length);
        }
        count(stream, length, offset != FrameChannel.EAGER);
        unacknowledged.add(stream, length, offset, applicationIndex);
    }

    private void count(PumpStream stream, int length, boolean isLarge) {
        if (isLarge) {
            lease.wrote(length);
            stream.traffic.rendezvousSent += length;
        } else {
            stream.traffic.eagerSent += length;
        }
    }

    /** Takes up to {@code limit} bytes of a write, and returns how many. */
    @NotInlined
    long write(PumpStream stream, Source source, long limit) {
        frames.postHeld();
        long wanted = source.remaining();
        boolean isLarge = wanted > eagerLimit || stream.equals(zeroCopy.owner);
        // A stream that has waited for room must not find it taken by one that writes all the time.
        boolean hasTurn = isOpenFor(stream) && (!isLarge || withBytes.size() == 0 || stream.equals(zeroCopy.owner));
        long taken = hasTurn ? send(stream, source, limit, isLarge) : 0;
        if (isLarge && !lease.isUsable() && wanted > (long) FRAMES_WORSE_THAN_TCP * frames.maxBodyBytes()) {
            stream.lacksBuffer |= !lease.isFull() && stream.mayWrite;
        }
        long room = Math.min(limit - taken, PENDING_BYTES - stream.pending.remaining());
        if (room > 0 && (!isLarge || mayQueueLargeWrites(stream)) && (taken == 0 || wanted - taken <= room)) {
            stream.queuesSmallWrite(isLarge ? 0 : room);
            stream.pending.add(source, room);
            taken += room;
            bytesAreDue(stream);
        }
        return taken;
    }

    private long send(PumpStream stream, Source source, long limit, boolean isLarge) {
        boolean isEager = !isLarge || !lease.want();
        DirectSource direct = isEager || !lease.isUsable() ? null : source.direct();
        if (direct != null && !zeroCopy.begin(stream, direct)) {
            direct = null;
        }
        int chunk = isEager ? eagerFrameBytes : chunkBytes(limit);
        long left = limit;
        for (int step = 1; step > 0 && left > 0 && frames.maySendPayload(); left -= step) {
            step = (int) Math.min(left, chunk);
            step = isEager ? sendEager(stream, source, step) : sendRendezvous(stream, source, direct, step);
        }
        return limit - left;
    }

    /** Sends one chunk of the file by rendezvous, and returns its length, or 0 if that can't be done now. */
    int write(PumpStream stream, FileSource file, long limit) {
        if (file.remaining() <= eagerLimit || !isOpenFor(stream) || withBytes.size() > 0 || !lease.want()) {
            return 0;
        }
        int start = lease.ring.start(limit);
        int room = frames.maySendPayload() ? roomAt(start, Math.min(limit, mostChunkBytes())) : 0;
        int length = room == 0 ? 0 : file.readInto(requireNonNull(lease.buffer()), start, room);
        if (length > 0) {
            hold(stream, start, length);
            frames.postHeld();
        }
        return length;
    }

    private int sendEager(PumpStream stream, Source source, int length) {
        copyAndSend(stream, source, FrameChannel.EAGER, length);
        return length;
    }

    /** An error in the post ends the link, but leaves the stream whole. */
    @NotInlined
    private void copyAndSend(PumpStream stream, Source source, int offset, int length) {
        stream.beginChange();
        if (offset == FrameChannel.EAGER) {
            source.moveTo(frames.outgoing, frames.nextBodyIndex(), length);
        } else {
            source.moveTo(requireNonNull(lease.buffer()), offset, length);
        }
        hold(stream, offset, length);
        stream.endChange();
        frames.postHeld();
    }

    private int sendRendezvous(PumpStream stream, Source source, @Nullable DirectSource direct, int wanted) {
        int start = lease.ring.start(wanted);
        int length = roomAt(start, wanted);
        if (length > 0 && direct == null) {
            copyAndSend(stream, source, start, length);
        } else if (length > 0 && direct != null) {
            record(stream, start, length, zeroCopy.post(start, length, direct));
            int bodyBytes = frames.putRange(frames.sent(), start, length);
            frames.send(FrameType.WROTE, stream.number, stream.reportConsumed(), bodyBytes, length);
        }
        return length;
    }

    private int roomAt(int start, long wanted) {
        return lease.isUsable() ? (int) Math.min(wanted, lease.ring.roomAt(start)) : 0;
    }

    /** Even a small buffer holds several chunks, so that the two ends' copies overlap. */
    private int mostChunkBytes() {
        return Math.min(frames.layout.chunkBytes(), lease.ring.size() / FrameChannel.ACKS_PER_WINDOW);
    }

    /**
     * On an idle wire, a write is cut up so that its copy, its flight and the peer's copy overlap. That leaves the two
     * copies of one chunk and the cost of each chunk, and their sum is least near this root.
     */
    private int chunkBytes(long writeBytes) {
        if (!lease.ring.isEmpty()) {
            return mostChunkBytes();
        }
        int page = frames.layout.pageBytes();
        long root = (long) Math.sqrt((double) writeBytes * CHUNK_COST_BYTES);
        return (int) Math.min(mostChunkBytes(), Math.max(page, root & -page));
    }

    /** The stream has a control frame, a count or its CLOSE to send. */
    void controlIsDue(PumpStream stream) {
        withControls.add(stream.number);
        sendControls();
    }

    void bytesAreDue(PumpStream stream) {
        if (stream.mayWrite && !stream.pending.isEmpty()) {
            withBytes.add(stream.number);
            if (stream.hasLargePending()) {
                lease.want();
            }
        }
    }

    /** Uses the room that the peer's frames have made. */
    @NotInlined
    void flush() {
        sendControls();
        PumpStream served = null;
        for (int turns = withBytes.size(); turns > 0 && frames.maySendPayload(); turns--) {
            if (turns > 1 && fitsBatch(pump.streamOf(withBytes.first()), 0)) {
                turns -= sendBatch(turns) - 1;
                continue;
            }
            PumpStream stream = pump.streamOf(withBytes.removeFirst());
            if (stream != null && stream.mayWrite && !stream.pending.isEmpty()) {
                // One that has taken the last room queues behind those that then find none.
                PumpStream toQueue = stream;
                if (sendPending(stream)) {
                    toQueue = served;
                    served = stream;
                }
                if (toQueue != null) {
                    bytesAreDue(toQueue);
                }
            }
        }
        if (served != null) {
            bytesAreDue(served);
        }
        if (waitingForRoom != null) {
            pump.wake(waitingForRoom, POLLOUT);
            waitingForRoom = null;
        }
        frames.flush();
    }

    private boolean fitsBatch(@Nullable PumpStream stream, int batchBytes) {
        return stream != null
                && stream.mayWrite
                && !stream.pending.isEmpty()
                && !stream.hasLargePending()
                && batchBytes + FrameLayout.RECORD_HEADER_BYTES + stream.pendingEagerBytes <= eagerFrameBytes;
    }

    /** Sends all that the first few streams have in one frame, and returns how many streams those were. */
    @NotInlined
    private int sendBatch(int mostStreams) {
        StackRoom.require();
        frames.hold(FrameLayout.NO_STREAM, 0, FrameChannel.EAGER, 0);
        int records = 0;
        while (records < Math.min(mostStreams, FrameLayout.MAX_RECORDS)
                && fitsBatch(pump.streamOf(withBytes.first()), frames.heldBytes)) {
            addRecord(requireNonNull(pump.streamOf(withBytes.removeFirst())));
            records++;
        }
        frames.postHeld();
        return records;
    }

    private void addRecord(PumpStream stream) {
        int length = (int) stream.pendingEagerBytes;
        int at = frames.bodyIndex(frames.sent() - 1) + frames.heldBytes;
        frames.outgoing.putLong(at, FrameLayout.streamFields(stream.number, length, stream.reportConsumed()));
        stream.beginChange();
        stream.pending.moveTo(frames.outgoing, at + FrameLayout.RECORD_HEADER_BYTES, length);
        stream.pendingEagerBytes = 0;
        unacknowledged.addRecord(stream, length);
        stream.endChange();
        frames.heldBytes += FrameLayout.RECORD_HEADER_BYTES + length;
        count(stream, length, false);
        pump.wake(stream, POLLOUT);
    }

    /** Returns whether any bytes went. */
    private boolean sendPending(PumpStream stream) {
        StackRoom.require();
        frames.postHeld();
        long sent = send(stream, stream.pending, stream.pendingEagerBytes, false);
        stream.pendingEagerBytes -= sent;
        if (stream.pendingEagerBytes == 0 && !stream.pending.isEmpty()) {
            sent += send(stream, stream.pending, stream.pending.remaining(), true);
        }
        if (hasRoom(stream)) {
            pump.wake(stream, POLLOUT);
        }
        return sent > 0;
    }

    private void sendControls() {
        while (withControls.size() > 0 && frames.maySendControl()) {
            PumpStream stream = pump.streamOf(withControls.removeFirst());
            if (stream == null || stream.hasSentClose) {
                continue;
            }
            if (!stream.controlsToSend.isEmpty()) {
                frames.sendOldest(stream.controlsToSend, stream.number, stream.reportConsumed());
                withControls.add(stream.number);
            } else if (stream.isClosed()) {
                stream.hasSentClose = true;
                frames.send(FrameType.CLOSE, stream.number, stream.reportConsumed(), 0, 0);
                pump.freeIfClosed(stream);
            } else if (stream.isReportDue()) {
                frames.send(FrameType.ACK, stream.number, stream.reportConsumed(), 0, 0);
            }
        }
    }
}
