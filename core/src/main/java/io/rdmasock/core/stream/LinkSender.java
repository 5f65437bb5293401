package io.rdmasock.core.stream;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.stats.Traffic;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Puts payload on a link: small writes in frames, large ones in the peer's granted buffer. The bytes stay where they
 * were copied to until the peer acknowledges them, so that TCP can carry them again without a second copy being kept.
 */
final class LinkSender {
    private static final int EAGER = -1;

    /** Rendezvous buffers are scarce, so a link asks for one only once its traffic comes to this part of a chunk. */
    private static final int ASK_AFTER_PART = 4;

    private final Frames frames;
    private final Traffic traffic;
    private final BulkRing ring;
    private final long eagerLimit;
    final long oneFrameLimit;

    // By slot: the payload that its frame carried, and where.
    private final int[] lengths;
    private final int[] bulkOffsets;

    private @Nullable ByteBuffer bulk;
    private boolean asked;
    private boolean answered;
    private int retiredFrames;
    private long sentBytes;
    private long acknowledgedBytes;

    LinkSender(Frames frames, Traffic traffic, long eagerLimit) {
        this.frames = frames;
        this.traffic = traffic;
        this.eagerLimit = eagerLimit == Tuning.ONE_FRAME ? frames.maxBodyBytes() : eagerLimit;
        oneFrameLimit = Math.min(this.eagerLimit, frames.maxBodyBytes());
        ring = new BulkRing(frames.geometry);
        lengths = new int[frames.geometry.slots()];
        bulkOffsets = new int[lengths.length];
    }

    long sentBytes() {
        return sentBytes;
    }

    long acknowledgedBytes() {
        return acknowledgedBytes;
    }

    long unconsumedBytes() {
        return sentBytes - frames.consumedByPeer();
    }

    /** Whether a write of any size would get some bytes out. */
    boolean hasRoom() {
        return frames.maySendPayload() && unconsumedBytes() < frames.windowBytes && (bulk == null || ring.hasRoom());
    }

    /** Sends as much as there is room for, and returns how much that was. */
    long send(Source source) {
        long before = sentBytes;
        long wanted = source.remaining();
        if (wanted > eagerLimit && !asked && sentBytes + wanted >= frames.geometry.chunkBytes() / ASK_AFTER_PART) {
            // The write does not wait for the answer: it goes in frames until the grant is here.
            asked = true;
            frames.send(Control.of(FrameType.ASK));
        }
        ByteBuffer granted = wanted > eagerLimit ? bulk : null;
        for (long left = Math.min(wanted, frames.windowBytes - unconsumedBytes()), step;
                left > 0 && frames.maySendPayload();
                left -= step) {
            step = granted == null ? sendEager(source, left) : sendBulk(source, left, granted);
            if (step == 0) {
                break;
            }
        }
        return sentBytes - before;
    }

    /** Whether a write of this length goes in one frame, and there is room after it. */
    boolean hasAmpleRoomForFrame(long length) {
        return length <= oneFrameLimit
                && frames.payloadCredits() > 1
                && unconsumedBytes() + length < frames.windowBytes;
    }

    int sendEager(Source source, long left) {
        int length = (int) Math.min(left, frames.maxBodyBytes());
        source.moveTo(frames.outgoing, frames.bodyIndex(frames.sent()), length);
        sendCopied(length);
        return length;
    }

    /** Sends the payload that has been put in the next frame. */
    void sendCopied(int length) {
        remember(length, EAGER);
        traffic.eagerSent += length;
        frames.send(FrameType.DATA, length, length);
    }

    private int sendBulk(Source source, long left, ByteBuffer granted) {
        int start = ring.start(left);
        int length = (int) Math.min(left, Math.min(ring.roomAt(start), frames.geometry.chunkBytes()));
        if (length > 0) {
            frames.link.fill(granted, start, length, source);
            ring.take(start, length);
            remember(length, start);
            traffic.rendezvousSent += length;
            frames.link.write(start, length);
            frames.outgoing.putInt(frames.bodyIndex(frames.sent()), start);
            frames.send(FrameType.WROTE, length, FrameLayout.WROTE_BODY_BYTES);
        }
        return length;
    }

    private void remember(int length, int bulkOffset) {
        int slot = frames.slotOf(frames.sent());
        lengths[slot] = length;
        bulkOffsets[slot] = bulkOffset;
        sentBytes += length;
    }

    void granted(Control grant) throws Violation {
        if (!asked || answered || grant.third() != frames.geometry.bulkBytes()) {
            throw new Violation("it sent a grant that does not fit");
        }
        answered = true;
        bulk = frames.link.useGrant(grant.first(), (int) grant.second());
    }

    /** Lets go of the payload of the frames whose credits are back. */
    void retire() {
        while (retiredFrames != frames.credited()) {
            int slot = frames.slotOf(retiredFrames++);
            int length = lengths[slot];
            if (length > 0 && bulkOffsets[slot] != EAGER) {
                ring.giveBack(bulkOffsets[slot], length);
            }
            acknowledgedBytes += length;
            lengths[slot] = 0;
        }
    }

    void copyUnacknowledged(Sink sink) {
        for (int frame = retiredFrames; frame != frames.sent(); frame++) {
            int slot = frames.slotOf(frame);
            if (lengths[slot] == 0 || bulkOffsets[slot] == EAGER) {
                sink.takeFrom(frames.outgoing, frames.bodyIndex(frame), lengths[slot]);
            } else {
                sink.takeFrom(requireNonNull(bulk), bulkOffsets[slot], lengths[slot]);
            }
        }
    }
}
