package io.rdmasock.core.link.pump;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.Sink;
import io.rdmasock.core.wire.FrameLayout;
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

    /** Stands for the offset of a BATCH. */
    private static final int IN_RECORDS = -2;

    // By entry: a record's stream, and the length of its payload.
    private final @Nullable PumpStream[] owners;
    private final int[] lengths;

    // By slot: how many records its frame has, and the offset of their payload in the rendezvous buffer.
    private final int[] records;
    private final int[] offsets;

    /** By slot: where its payload lies in the application's memory, or {@link #COPIED}. */
    private final int[] applicationIndexes;

    private int uncopiedFrames;
    private int retiredFrames;

    RetransmitQueue(FrameChannel frames, GrantLease lease) {
        this.frames = frames;
        this.lease = lease;
        records = new int[frames.layout.slots()];
        offsets = new int[records.length];
        applicationIndexes = new int[records.length];
        owners = new PumpStream[records.length * FrameLayout.MAX_RECORDS];
        lengths = new int[owners.length];
    }

    /** Records the payload of the frame that is sent next. */
    void add(PumpStream stream, int length, int offset, int applicationIndex) {
        put(frames.slotOf(frames.sent()), stream, length, offset, applicationIndex);
    }

    /** Records one stream's part of the held BATCH. */
    void addRecord(PumpStream stream, int length) {
        put(frames.slotOf(frames.sent() - 1), stream, length, IN_RECORDS, COPIED);
    }

    private void put(int slot, PumpStream stream, int length, int offset, int applicationIndex) {
        int entry = frames.entryOf(slot, records[slot]);
        // A store of a reference costs the collector more than this test.
        if (owners[entry] != stream) {
            owners[entry] = stream;
        }
        lengths[entry] = length;
        records[slot]++;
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
        for (int slot = 0; slot < records.length; slot++) {
            if (records[slot] > 0 && applicationIndexes[slot] != COPIED) {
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
            while (records[slot] > 0) {
                int entry = frames.entryOf(slot, records[slot] - 1);
                int length = lengths[entry];
                PumpStream stream = requireNonNull(owners[entry]);
                if (offsets[slot] >= 0) {
                    lease.ring.giveBack(offsets[slot], length);
                }
                if (applicationIndexes[slot] != COPIED) {
                    stream.traffic.zeroCopySent += length;
                    uncopiedFrames--;
                }
                stream.acknowledged += length;
                records[slot]--;
            }
            retiredFrames++;
        }
    }

    /** How many of the stream's bytes the frames from this one on carry. */
    long bytesFrom(int first, PumpStream stream) {
        long bytes = 0;
        for (int frame = first; frame != frames.sent(); frame++) {
            int slot = frames.slotOf(frame);
            for (int record = 0; record < records[slot]; record++) {
                int entry = frames.entryOf(slot, record);
                bytes += owners[entry] == stream ? lengths[entry] : 0;
            }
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
            int index = frames.bodyIndex(frame);
            for (int record = 0; record < records[slot]; record++) {
                int entry = frames.entryOf(slot, record);
                index += offsets[slot] == IN_RECORDS ? FrameLayout.RECORD_HEADER_BYTES : 0;
                if (owners[entry] == stream) {
                    copy(slot, index, lengths[entry], sink, application);
                }
                index += lengths[entry];
            }
        }
    }

    private void copy(int slot, int indexInFrames, int length, Sink sink, @Nullable ByteBuffer application) {
        if (offsets[slot] < 0) {
            sink.takeFrom(frames.outgoing, indexInFrames, length);
        } else if (applicationIndexes[slot] != COPIED) {
            sink.takeFrom(requireNonNull(application), applicationIndexes[slot], length);
        } else {
            sink.takeFrom(requireNonNull(lease.buffer()), offsets[slot], length);
        }
    }
}
