package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.ZeroCopyWriter;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import org.jspecify.annotations.Nullable;

/** Puts payload on a link: small writes in frames, and large ones in the peer's granted buffer. */
final class LinkSender {
    /** A write that takes this many frames costs more CPU than it would on TCP. */
    private static final int FRAMES_WORSE_THAN_TCP = 128;

    final GrantLease lease;
    final long oneFrameLimit;

    /** Null if the link can't do without a copy. */
    final @Nullable ZeroCopySender zeroCopy;

    private final FrameChannel frames;
    private final @Nullable RendezvousWriter writer;
    private final Traffic traffic;
    private final RendezvousRing ring;
    private final long eagerLimit;
    private final RetransmitQueue unacknowledged;

    /** The most bytes on the link that the peer's application is not known to have read. */
    private long window;

    private long bulkInFrames;

    LinkSender(FrameChannel frames, @Nullable RendezvousWriter writer, Traffic traffic, long eagerLimit) {
        this.frames = frames;
        this.writer = writer;
        this.traffic = traffic;
        this.eagerLimit = eagerLimit == StreamConfig.ONE_FRAME ? frames.maxBodyBytes() : eagerLimit;
        oneFrameLimit = Math.min(this.eagerLimit, frames.maxBodyBytes());
        window = frames.windowBytes;
        lease = new GrantLease(frames, writer, traffic);
        ring = lease.ring;
        ZeroCopyWriter direct = writer == null ? null : writer.zeroCopy();
        unacknowledged = new RetransmitQueue(frames, ring, traffic, direct != null);
        zeroCopy = direct == null ? null : new ZeroCopySender(frames, direct, unacknowledged, lease, traffic);
    }

    long sentBytes() {
        return unacknowledged.sentBytes();
    }

    long acknowledgedBytes() {
        return unacknowledged.acknowledgedBytes();
    }

    long consumedBytes() {
        return frames.consumedByPeer();
    }

    long unconsumedBytes() {
        return sentBytes() - consumedBytes();
    }

    boolean hasRendezvous() {
        return writer != null;
    }

    /** Whether the write under way has bytes that go without a copy. */
    boolean usesApplicationMemory() {
        return zeroCopy != null && zeroCopy.memory() != null;
    }

    /** Whether such a write waits for its buffer to be free. */
    boolean holdsWriteBack() {
        return zeroCopy != null && zeroCopy.isEnding();
    }

    /** Whether such a write has only to return, for which it needs no room. */
    boolean hasWriteToRelease() {
        return zeroCopy != null && zeroCopy.mayReturn();
    }

    /** How much of a stream of large writes the link holds. */
    long capacity() {
        return lease.isUsable() ? Math.min(window, ring.size()) : window;
    }

    /** The bytes of very large writes that went in frames for lack of a buffer. */
    long bulkInFrames() {
        return bulkInFrames;
    }

    /** Sets the window, as near to this size as the peer's acknowledgements allow. */
    void limitWindow(long bytes) {
        long next = Math.max(frames.minWindowBytes(), Math.min(bytes, frames.windowBytes));
        if (next != window) {
            frames.sendControl(FrameType.WINDOW, next);
        }
        window = next;
    }

    /** Whether a write of any size would get some bytes out. */
    boolean hasRoom() {
        return frames.maySendPayload() && unconsumedBytes() < window && (!lease.isUsable() || ring.hasRoom());
    }

    /** Sends as much as there is room for, and returns how much that was. */
    @NotInlined
    long send(Source source) {
        long before = sentBytes();
        long wanted = source.remaining();
        boolean isEager = (wanted <= eagerLimit && !usesApplicationMemory()) || !lease.want(wanted);
        DirectSource direct = isEager || zeroCopy == null ? null : source.direct();
        if (direct != null && !requireNonNull(zeroCopy).begin(direct)) {
            direct = null;
        }
        if (isEager) {
            frames.queue.beginBatch();
        }
        for (long left = Math.min(wanted, window - unconsumedBytes()), step;
                left > 0 && frames.maySendPayload();
                left -= step) {
            step = isEager ? sendEager(source, left) : sendRendezvous(source, direct, left);
            if (step == 0) {
                break;
            }
        }
        if (isEager) {
            frames.queue.endBatch();
        }
        long sent = sentBytes() - before;
        if (isEager
                && writer != null
                && wanted > Math.max(eagerLimit, (long) FRAMES_WORSE_THAN_TCP * frames.maxBodyBytes())) {
            bulkInFrames += sent;
        }
        return sent;
    }

    /** Sends one chunk of the file by rendezvous, and returns its length, or 0 if that can't be done now. */
    @NotInlined
    int send(FileSource file) {
        long left = Math.min(file.remaining(), window - unconsumedBytes());
        if (file.remaining() <= eagerLimit || !lease.want(file.remaining()) || !hasRoom()) {
            return 0;
        }
        int start = ring.start(left);
        int room = chunkAt(start, left);
        int length = room == 0 ? 0 : file.readInto(requireNonNull(lease.buffer()), start, room);
        if (length > 0) {
            requireNonNull(writer).post(start, length);
            sendWritten(start, length);
        }
        return length;
    }

    /** Whether a write of this length goes in one frame, and there is room after it. */
    boolean hasAmpleRoomForFrame(long length) {
        return length <= oneFrameLimit && frames.payloadCredits() > 1 && unconsumedBytes() + length < window;
    }

    int sendEager(Source source, long left) {
        int length = (int) Math.min(left, frames.maxBodyBytes());
        source.moveTo(frames.outgoing, frames.nextBodyIndex(), length);
        sendCopied(length);
        return length;
    }

    /** Sends the payload that has been put in the next frame. */
    void sendCopied(int length) {
        unacknowledged.add(length, RetransmitQueue.EAGER);
        traffic.eagerSent += length;
        frames.send(FrameType.DATA, length, length);
    }

    private int sendRendezvous(Source source, @Nullable DirectSource direct, long left) {
        int start = ring.start(left);
        int length = chunkAt(start, left);
        if (length == 0) {
            return 0;
        }
        if (direct == null) {
            requireNonNull(writer).copy(start, length, source);
            writer.post(start, length);
        } else {
            unacknowledged.markUncopied(requireNonNull(zeroCopy).post(start, length, direct));
        }
        sendWritten(start, length);
        return length;
    }

    /** Even a small buffer holds several chunks, so that the two ends' copies overlap. */
    private int chunkAt(int start, long left) {
        int most = Math.min(frames.layout.chunkBytes(), ring.size() / FrameChannel.ACKS_PER_WINDOW);
        return (int) Math.min(left, Math.min(ring.roomAt(start), most));
    }

    private void sendWritten(int start, int length) {
        ring.take(start, length);
        unacknowledged.add(length, start);
        traffic.rendezvousSent += length;
        frames.outgoing.putInt(frames.nextBodyIndex(), start);
        frames.send(FrameType.WROTE, length, FrameLayout.WROTE_BODY_BYTES);
    }

    void retire() {
        unacknowledged.retireAcknowledged();
    }

    void copyUnacknowledged(Sink sink) {
        unacknowledged.copyTo(sink, lease.buffer(), zeroCopy == null ? null : zeroCopy.memory());
    }
}
