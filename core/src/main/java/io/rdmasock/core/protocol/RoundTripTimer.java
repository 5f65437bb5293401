package io.rdmasock.core.protocol;

import io.rdmasock.core.wire.FrameType;
import java.util.concurrent.TimeUnit;

/**
 * Times a PING and its PONG. It does so only for an operator, so a link that nobody asks about pays nothing. Neither
 * frame takes the credits that are reserved for the protocol's own needs.
 */
final class RoundTripTimer {
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final FrameChannel frames;
    private boolean isRunning;
    private long ping;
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
        if (!isRunning && hasCreditToSpare()) {
            frames.sendControl(FrameType.PING, ++ping);
            startedAt = now;
            isRunning = true;
        }
    }

    void onPing(long number) {
        if (hasCreditToSpare()) {
            frames.sendControl(FrameType.PONG, number);
        }
    }

    void onPong(long number, long now) {
        if (isRunning && number == ping) {
            nanos = now - startedAt;
            isRunning = false;
        }
    }

    /** Only while it is running. */
    void stopIfOverdue(long now) {
        nanos = now - startedAt;
        isRunning = nanos < LONGEST_NANOS;
    }

    private boolean hasCreditToSpare() {
        return frames.maySendPayload() && !frames.hasWaitingControls();
    }
}
