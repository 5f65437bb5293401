package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Records where the payload of each unacknowledged frame lies, so that TCP can carry it again if the link ends. The
 * bytes stay in the link's buffers, and no second copy is kept.
 */
final class RetransmitQueue {
    /** Stands for the offset of payload that lies in its frame, and not in the rendezvous buffer. */
    static final int EAGER = -1;

    private final FrameChannel frames;
    private final RendezvousRing ring;

    // By slot: the length of the payload that its frame carried, and its offset in the rendezvous buffer.
    private final int[] lengths;
    private final int[] offsets;

    private int retiredFrames;
    private long sentBytes;
    private long acknowledgedBytes;

    RetransmitQueue(FrameChannel frames, RendezvousRing ring) {
        this.frames = frames;
        this.ring = ring;
        lengths = new int[frames.layout.slots()];
        offsets = new int[lengths.length];
    }

    long sentBytes() {
        return sentBytes;
    }

    long acknowledgedBytes() {
        return acknowledgedBytes;
    }

    /** Records the payload of the frame that is sent next. */
    void add(int length, int offset) {
        int slot = frames.slotOf(frames.sent());
        lengths[slot] = length;
        offsets[slot] = offset;
        sentBytes += length;
    }

    /** Forgets the frames whose credits are back, and frees their ranges of the rendezvous buffer. */
    void retireAcknowledged() {
        while (retiredFrames != frames.credited()) {
            int slot = frames.slotOf(retiredFrames++);
            int length = lengths[slot];
            if (length > 0 && offsets[slot] != EAGER) {
                ring.giveBack(offsets[slot], length);
            }
            acknowledgedBytes += length;
            lengths[slot] = 0;
        }
    }

    void copyTo(Sink sink, @Nullable ByteBuffer rendezvous) {
        for (int frame = retiredFrames; frame != frames.sent(); frame++) {
            int slot = frames.slotOf(frame);
            if (lengths[slot] == 0 || offsets[slot] == EAGER) {
                sink.takeFrom(frames.outgoing, frames.bodyIndex(frame), lengths[slot]);
            } else {
                sink.takeFrom(requireNonNull(rendezvous), offsets[slot], lengths[slot]);
            }
        }
    }
}
