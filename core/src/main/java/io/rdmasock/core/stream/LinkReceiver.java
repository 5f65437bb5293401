package io.rdmasock.core.stream;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.Grant;
import io.rdmasock.core.stats.Traffic;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Leaves payload where it arrived until the application takes it, and frees the slots behind it. */
final class LinkReceiver {
    private final Frames frames;
    private final Traffic traffic;

    // By slot: what is unread of its frame's payload, and where that starts.
    private final int[] lengths;
    private final int[] indexes;
    private final boolean[] inBulk;

    private @Nullable ByteBuffer bulk;
    private boolean asked;
    private long receivedBytes;
    private long heldBytes;

    LinkReceiver(Frames frames, Traffic traffic) {
        this.frames = frames;
        this.traffic = traffic;
        lengths = new int[frames.geometry.slots()];
        indexes = new int[lengths.length];
        inBulk = new boolean[lengths.length];
    }

    long receivedBytes() {
        return receivedBytes;
    }

    long heldBytes() {
        return heldBytes;
    }

    /** Whether unread payload keeps so many slots that the peer may be unable to send its control frames. */
    boolean isCrowded() {
        return frames.arrived() - frames.freed() >= lengths.length / 2;
    }

    void onData() throws Violation {
        int length = frames.length();
        hold(frames.body(length), length, false);
        traffic.eagerReceived += length;
    }

    void onWrote() throws Violation {
        int length = frames.length();
        int offset = frames.incoming.getInt(frames.body(FrameLayout.WROTE_BODY_BYTES));
        if (bulk == null || offset < 0 || length < 0 || length > bulk.capacity() - offset) {
            throw new Violation("it wrote outside its grant");
        }
        hold(offset, length, true);
        traffic.rendezvousReceived += length;
    }

    private void hold(int index, int length, boolean bulky) throws Violation {
        if (receivedBytes + length - frames.consumedReported() > frames.windowBytes) {
            throw new Violation("it sent past its window");
        }
        int slot = frames.slotOf(frames.arrived() - 1);
        lengths[slot] = length;
        indexes[slot] = index;
        inBulk[slot] = bulky;
        receivedBytes += length;
        heldBytes += length;
    }

    /** One grant serves for the life of the link: returned credits hand its ranges out again, ahead of need. */
    void onAsk() throws Violation {
        if (asked) {
            throw new Violation("it asked for a second grant");
        }
        asked = true;
        Grant grant = frames.link.grant();
        if (grant != null) {
            bulk = grant.memory();
            frames.send(new Control(FrameType.GRANT, grant.address(), grant.key(), bulk.capacity()));
        }
    }

    /** Moves up to {@code limit} bytes, and returns how many. */
    long moveTo(Sink sink, long limit) {
        long total = Math.min(limit, heldBytes);
        for (long left = total, step; left > 0; left -= step) {
            int slot = frames.slotOf(frames.freed());
            step = Math.min(left, lengths[slot]);
            sink.takeFrom(inBulk[slot] ? requireNonNull(bulk) : frames.incoming, indexes[slot], (int) step);
            indexes[slot] += (int) step;
            lengths[slot] -= (int) step;
            heldBytes -= step;
            freeSpentSlots();
        }
        return total;
    }

    void freeSpentSlots() {
        while (frames.freed() != frames.arrived() && lengths[frames.slotOf(frames.freed())] == 0) {
            frames.freeOldest();
        }
    }
}
