package io.rdmasock.core.protocol;

import io.rdmasock.core.wire.FrameType;
import java.util.concurrent.TimeUnit;

/** Times a PROBE and its acknowledgement. It does so only for an operator, so a link that nobody asks about pays nothing. */
final class RoundTripTimer {
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final FrameChannel frames;
    private boolean isRunning;
    private int sentWithProbe;
    private long startedAt;
    private long nanos;

    RoundTripTimer(FrameChannel frames) {
        this.frames = frames;
    }

    boolean isRunning() {
        return isRunning;
    }

    /** The last result, or the time so far. */
    long nanos(long now) {
        return isRunning ? now - startedAt : nanos;
    }

    void start(long now) {
        if (!isRunning && !frames.hasWaitingControls()) {
            frames.sendControl(FrameType.PROBE);
            sentWithProbe = frames.sent() + (frames.hasWaitingControls() ? 1 : 0);
            startedAt = now;
            isRunning = true;
        }
    }

    /** Only while it is running. */
    void stopIfAnswered(long now) {
        nanos = now - startedAt;
        isRunning = frames.credited() - sentWithProbe < 0 && nanos < LONGEST_NANOS;
    }
}
