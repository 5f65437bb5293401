package io.rdmasock.core.protocol;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.metrics.Traffic;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Records where the payload of each unacknowledged frame lies, so that TCP can carry it again if the link ends. The
 * bytes stay in the link's buffers or in the application's, and no second copy is kept.
 */
final class RetransmitQueue {
    /** Stands for the offset of payload that lies in its frame, and not in the rendezvous buffer. */
    static final int EAGER = -1;

    private static final int COPIED = -1;

    private final FrameChannel frames;
    private final RendezvousRing ring;
    private final Traffic traffic;

    // By slot: the length of the payload that its frame carried, and its offset in the rendezvous buffer.
    private final int[] lengths;
    private final int[] offsets;

    /** By slot: where its payload lies in the application's memory, or {@link #COPIED}. Empty without zero copy. */
    private final int[] applicationIndexes;

    private int uncopiedFrames;
    private int retiredFrames;
    private long sentBytes;
    private long acknowledgedBytes;

    RetransmitQueue(FrameChannel frames, RendezvousRing ring, Traffic traffic, boolean hasZeroCopy) {
        this.traffic = traffic;
        this.frames = frames;
        this.ring = ring;
        lengths = new int[frames.layout.slots()];
        offsets = new int[lengths.length];
        applicationIndexes = new int[hasZeroCopy ? lengths.length : 0];
        Arrays.fill(applicationIndexes, COPIED);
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

    /** The payload of the frame that is sent next lies only at this index of the application's memory. */
    void markUncopied(int index) {
        applicationIndexes[frames.slotOf(frames.sent())] = index;
        uncopiedFrames++;
    }

    boolean hasUncopiedBytes() {
        return uncopiedFrames > 0;
    }

    private boolean isUncopied(int slot) {
        return uncopiedFrames > 0 && applicationIndexes[slot] != COPIED;
    }

    private void forgetApplicationIndex(int slot) {
        applicationIndexes[slot] = COPIED;
        uncopiedFrames--;
    }

    /** Puts the unacknowledged bytes where they would be if they had been copied in the first place. */
    void copyFromApplication(ByteBuffer application, ByteBuffer rendezvous) {
        for (int frame = retiredFrames; frame != frames.sent(); frame++) {
            int slot = frames.slotOf(frame);
            if (isUncopied(slot)) {
                rendezvous.put(offsets[slot], application, applicationIndexes[slot], lengths[slot]);
                forgetApplicationIndex(slot);
            }
        }
    }

    /** Forgets the frames whose credits are back, and frees their ranges of the rendezvous buffer. */
    void retireAcknowledged() {
        while (retiredFrames != frames.credited()) {
            int slot = frames.slotOf(retiredFrames++);
            int length = lengths[slot];
            if (length > 0 && offsets[slot] != EAGER) {
                ring.giveBack(offsets[slot], length);
                if (isUncopied(slot)) {
                    traffic.zeroCopySent += length;
                    forgetApplicationIndex(slot);
                }
            }
            acknowledgedBytes += length;
            lengths[slot] = 0;
        }
    }

    void copyTo(Sink sink, @Nullable ByteBuffer rendezvous, @Nullable ByteBuffer application) {
        for (int frame = retiredFrames; frame != frames.sent(); frame++) {
            int slot = frames.slotOf(frame);
            if (lengths[slot] == 0 || offsets[slot] == EAGER) {
                sink.takeFrom(frames.outgoing, frames.bodyIndex(frame), lengths[slot]);
            } else if (isUncopied(slot)) {
                sink.takeFrom(requireNonNull(application), applicationIndexes[slot], lengths[slot]);
            } else {
                sink.takeFrom(requireNonNull(rendezvous), offsets[slot], lengths[slot]);
            }
        }
    }
}
