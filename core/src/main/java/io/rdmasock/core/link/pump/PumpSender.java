package io.rdmasock.core.link.pump;

import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.DirectSource;
import io.rdmasock.core.link.FileSource;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.Source;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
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

    final GrantLease lease;
    final RetransmitQueue unacknowledged;
    final ZeroCopySender zeroCopy;
    final long eagerLimit;

    private final Pump pump;
    private final FrameChannel frames;
    private final RendezvousWriter writer;

    /** The streams that have control frames to send, and those that have bytes. */
    private final StreamQueue withControls;

    private final StreamQueue withBytes;

    /** The stream that waits for room with nothing queued. */
    private @Nullable PumpStream waitingForRoom;

    PumpSender(Pump pump, FrameChannel frames, RendezvousWriter writer, int streams) {
        this.pump = pump;
        this.frames = frames;
        this.writer = writer;
        eagerLimit = pump.terms.eagerLimitOr(frames.maxBodyBytes());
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

    /** Takes up to {@code limit} bytes of a write, and returns how many. */
    @NotInlined
    long write(PumpStream stream, Source source, long limit) {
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
            stream.isPendingLarge = isLarge || (stream.isPendingLarge && !stream.pending.isEmpty());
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
        long left = limit;
        for (int step = 1; step > 0 && left > 0 && frames.maySendPayload(); left -= step) {
            step = isEager ? sendEager(stream, source, left) : sendRendezvous(stream, source, direct, left);
        }
        return limit - left;
    }

    /** Sends one chunk of the file by rendezvous, and returns its length, or 0 if that can't be done now. */
    int write(PumpStream stream, FileSource file, long limit) {
        if (file.remaining() <= eagerLimit || !isOpenFor(stream) || withBytes.size() > 0 || !lease.want()) {
            return 0;
        }
        int start = lease.ring.start(limit);
        int room = frames.maySendPayload() ? chunkAt(start, limit) : 0;
        int length = room == 0 ? 0 : file.readInto(requireNonNull(lease.buffer()), start, room);
        if (length > 0) {
            writer.post(start, length);
            sendWritten(stream, start, length, RetransmitQueue.COPIED);
        }
        return length;
    }

    private int sendEager(PumpStream stream, Source source, long left) {
        int length = (int) Math.min(left, frames.maxBodyBytes());
        source.moveTo(frames.outgoing, frames.nextBodyIndex(), length);
        sendCopied(stream, length);
        return length;
    }

    /** Sends the payload that has been put in the next frame. */
    void sendCopied(PumpStream stream, int length) {
        unacknowledged.add(stream, length, RetransmitQueue.EAGER, RetransmitQueue.COPIED);
        stream.traffic.eagerSent += length;
        frames.send(FrameType.DATA, stream.number, stream.reportConsumed(), length, length);
    }

    private int sendRendezvous(PumpStream stream, Source source, @Nullable DirectSource direct, long left) {
        int start = lease.ring.start(left);
        int length = chunkAt(start, left);
        if (length > 0 && direct == null) {
            source.moveTo(requireNonNull(lease.buffer()), start, length);
            writer.post(start, length);
            sendWritten(stream, start, length, RetransmitQueue.COPIED);
        } else if (length > 0 && direct != null) {
            sendWritten(stream, start, length, zeroCopy.post(start, length, direct));
        }
        return length;
    }

    /** Even a small buffer holds several chunks, so that the two ends' copies overlap. */
    private int chunkAt(int start, long left) {
        int most = Math.min(frames.layout.chunkBytes(), lease.ring.size() / FrameChannel.ACKS_PER_WINDOW);
        return lease.isUsable() ? (int) Math.min(left, Math.min(lease.ring.roomAt(start), most)) : 0;
    }

    private void sendWritten(PumpStream stream, int start, int length, int applicationIndex) {
        lease.take(start, length);
        unacknowledged.add(stream, length, start, applicationIndex);
        stream.traffic.rendezvousSent += length;
        frames.outgoing.putInt(frames.nextBodyIndex(), start).putInt(frames.nextBodyIndex() + Integer.BYTES, length);
        frames.send(FrameType.WROTE, stream.number, stream.reportConsumed(), FrameLayout.WROTE_BODY_BYTES, length);
    }

    /** The stream has a control frame, a count or its CLOSE to send. */
    void controlIsDue(PumpStream stream) {
        withControls.add(stream.number);
        sendControls();
    }

    void bytesAreDue(PumpStream stream) {
        if (stream.mayWrite && !stream.pending.isEmpty()) {
            withBytes.add(stream.number);
            if (stream.isPendingLarge) {
                lease.want();
            }
        }
    }

    /** Uses the room that the peer's frames have made. */
    void flush() {
        sendControls();
        PumpStream served = null;
        for (int turns = withBytes.size(); turns > 0 && frames.maySendPayload(); turns--) {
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

    /** Returns whether any bytes went. */
    private boolean sendPending(PumpStream stream) {
        stream.beginChange();
        long sent = send(stream, stream.pending, stream.pending.remaining(), stream.isPendingLarge);
        stream.endChange();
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
