package io.rdmasock.core.link.pump;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.Sink;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Records where the payload of each unacknowledged frame lies, so that TCP can carry it again if its stream leaves the
 * link. The bytes stay in the link's buffers or in the application's, and no second copy is kept. Guarded by the
 * {@link Pump}. The counts change without a call between them, so they stay right after any error.
 */
@SuppressWarnings("ReferenceEquality")
final class RetransmitQueue {

    static final int COPIED = -1;

    private final FrameChannel frames;
    private final GrantLease lease;

    // By slot: its frame's stream, the length of its payload, and the offset of that in the rendezvous buffer.
    private final @Nullable PumpStream[] owners;
    private final int[] lengths;
    private final int[] offsets;

    /** By slot: where its payload lies in the application's memory, or {@link #COPIED}. */
    private final int[] applicationIndexes;

    private int uncopiedFrames;
    private int retiredFrames;

    RetransmitQueue(FrameChannel frames, GrantLease lease) {
        this.frames = frames;
        this.lease = lease;
        owners = new PumpStream[frames.layout.slots()];
        lengths = new int[owners.length];
        offsets = new int[owners.length];
        applicationIndexes = new int[owners.length];
    }

    /** Records the payload of the frame that is sent next. */
    void add(PumpStream stream, int length, int offset, int applicationIndex) {
        int slot = frames.slotOf(frames.sent());
        // A store of a reference costs the collector more than this test.
        if (owners[slot] != stream) {
            owners[slot] = stream;
        }
        lengths[slot] = length;
        offsets[slot] = offset;
        applicationIndexes[slot] = applicationIndex;
        uncopiedFrames += applicationIndex == COPIED ? 0 : 1;
        stream.sent += length;
    }

    /** Records more payload of the stream's held frame. */
    void grow(PumpStream stream, int length) {
        int slot = frames.slotOf(frames.sent() - 1);
        lengths[slot] += length;
        stream.sent += length;
    }

    boolean hasUncopiedBytes() {
        return uncopiedFrames > 0;
    }

    /** Puts the unacknowledged bytes where they would be if they had been copied in the first place. */
    void copyFromApplication(ByteBuffer application) {
        for (int slot = 0; slot < owners.length; slot++) {
            if (lengths[slot] > 0 && applicationIndexes[slot] != COPIED) {
                requireNonNull(lease.buffer()).put(offsets[slot], application, applicationIndexes[slot], lengths[slot]);
                applicationIndexes[slot] = COPIED;
                uncopiedFrames--;
            }
        }
    }

    /** Forgets the frames whose credits are back, and frees their ranges of the rendezvous buffer. */
    void retireAcknowledged() {
        while (retiredFrames != frames.credited()) {
            int slot = frames.slotOf(retiredFrames);
            int length = lengths[slot];
            PumpStream stream = owners[slot];
            if (length > 0 && stream != null) {
                if (offsets[slot] != FrameChannel.EAGER) {
                    lease.ring.giveBack(offsets[slot], length);
                }
                if (applicationIndexes[slot] != COPIED) {
                    stream.traffic.zeroCopySent += length;
                    uncopiedFrames--;
                }
                stream.acknowledged += length;
                lengths[slot] = 0;
            }
            retiredFrames++;
        }
    }

    /** How many of the stream's bytes the frames from this one on carry. */
    long bytesFrom(int first, PumpStream stream) {
        long bytes = 0;
        for (int frame = first; frame != frames.sent(); frame++) {
            bytes += owners[frames.slotOf(frame)] == stream ? lengths[frames.slotOf(frame)] : 0;
        }
        return bytes;
    }

    /** The oldest frame that has not been forgotten. */
    int oldest() {
        return retiredFrames;
    }

    void copyFrom(int first, PumpStream stream, Sink sink, @Nullable ByteBuffer application) {
        for (int frame = first; frame != frames.sent(); frame++) {
            int slot = frames.slotOf(frame);
            if (owners[slot] != stream || lengths[slot] == 0) {
                continue;
            }
            if (offsets[slot] == FrameChannel.EAGER) {
                sink.takeFrom(frames.outgoing, frames.bodyIndex(frame), lengths[slot]);
            } else if (applicationIndexes[slot] != COPIED) {
                sink.takeFrom(requireNonNull(application), applicationIndexes[slot], lengths[slot]);
            } else {
                sink.takeFrom(requireNonNull(lease.buffer()), offsets[slot], lengths[slot]);
            }
        }
    }
}
