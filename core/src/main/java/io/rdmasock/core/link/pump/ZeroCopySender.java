package io.rdmasock.core.link.pump;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.link.DirectSource;
import io.rdmasock.core.link.ZeroCopyWriter;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Tracks a write whose bytes the device reads from the application's buffer. That buffer is also the only copy for a
 * replay, so the write may end only when the device is done with it, and the bytes are acknowledged or copied. A link
 * has one such write at a time, and copies any other. Guarded by the {@link Pump}.
 *
 * <pre>
 * IDLE --first chunk--> SENDING --end--> ENDING --device done, and acknowledged or copied--> IDLE
 * </pre>
 */
final class ZeroCopySender {
    /** A peer that acknowledges nothing for this long is paused. */
    static final long PEER_TIMEOUT_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private final FrameChannel frames;
    private final @Nullable ZeroCopyWriter writer;
    private final RetransmitQueue unacknowledged;

    // Both are null while idle.
    @Nullable
    PumpStream owner;

    @Nullable
    ByteBuffer memory;

    private long acknowledgedAtRestart;

    ZeroCopySender(FrameChannel frames, @Nullable ZeroCopyWriter writer, RetransmitQueue unacknowledged) {
        this.frames = frames;
        this.writer = writer;
        this.unacknowledged = unacknowledged;
    }

    /** Returns whether the source's bytes can be posted. A write is offered once, however many calls it takes. */
    boolean begin(PumpStream stream, DirectSource source) {
        if (!stream.hasOfferedBuffer && owner == null && writer != null) {
            stream.hasOfferedBuffer = true;
            long registrations = writer.registrations();
            memory = writer.select(source.owner());
            owner = memory == null ? null : stream;
            stream.traffic.zeroCopyRegistrations += writer.registrations() - registrations;
        }
        return stream.equals(owner);
    }

    /** Returns where the chunk lies in the application's memory. */
    int post(int offset, int length, DirectSource source) {
        int index = source.indexInOwner();
        requireNonNull(writer).post(offset, length, index);
        source.skip(length);
        return index;
    }

    /**
     * The owner's write has no more bytes to send. Returns whether its buffer is free.
     *
     * @param isUrgent whether the write can't wait for the peer
     */
    boolean end(PumpStream stream, long now, boolean isUrgent) {
        if (!stream.holdsWriteBack) {
            stream.holdsWriteBack = true;
            acknowledgedAtRestart = -1;
            frames.askForConfirmation();
        }
        if (stream.acknowledged != acknowledgedAtRestart) {
            acknowledgedAtRestart = stream.acknowledged;
            stream.copyAt = now + PEER_TIMEOUT_NANOS;
        } else if (now >= stream.copyAt) {
            // From here on only the device is waited for, and its completion is an event of the link.
            stream.copyAt = Clock.NEVER;
        }
        boolean waitsForPeer = !isUrgent && stream.copyAt != Clock.NEVER && unacknowledged.hasUncopiedBytes();
        return !waitsForPeer && requireNonNull(writer).isDeviceDone();
    }

    /** The device is done with the buffer, or has been stopped. */
    void release(PumpStream stream) {
        unacknowledged.copyFromApplication(requireNonNull(memory));
        memory = null;
        owner = null;
        stream.holdsWriteBack = false;
        stream.copyAt = Clock.NEVER;
        requireNonNull(writer).deselect();
    }
}
