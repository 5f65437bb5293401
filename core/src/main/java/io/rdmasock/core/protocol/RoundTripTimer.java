package io.rdmasock.core.protocol;

import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.wire.FrameType;
import java.util.concurrent.TimeUnit;

/** Times a PING and its PONG. It does so only for an operator, so a stream that nobody asks about pays nothing. */
final class RoundTripTimer {
    private static final long LONGEST_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final LinkStream link;

    /** A peer that is paused gets no second PING, however often an operator asks. */
    private boolean awaitsPong;

    private long startedAt;
    private long nanos;

    RoundTripTimer(LinkStream link) {
        this.link = link;
    }

    boolean isRunning(long now) {
        return awaitsPong && now - startedAt < LONGEST_NANOS;
    }

    /** The last result, or the time so far. */
    long nanos(long now) {
        return awaitsPong ? Math.min(now - startedAt, LONGEST_NANOS) : nanos;
    }

    void start(long now) {
        if (!awaitsPong) {
            link.sendControl(FrameType.PING, 0);
            startedAt = now;
            awaitsPong = true;
        }
    }

    void onPong(long now) {
        nanos = nanos(now);
        awaitsPong = false;
    }
}
