package io.rdmasock.core.link.pump;

import io.rdmasock.core.link.Environment;

/**
 * Tells a stream of small writes from requests that wait for answers. Only the former are worth holding back, to go in
 * one frame with the next ones. Guarded by the {@link Pump}.
 */
final class WriteRun {
    /** The clock is read once in so many writes. On TCP, the two such spans before a hold take longer than any hold. */
    static final int WRITES_PER_SPAN = 32;

    /** Beside a longer pause between writes, a post costs little. */
    private static final long MAX_SPAN_NANOS = WRITES_PER_SPAN * 2_000;

    private static final int NO_STREAM = -1;

    private final Environment environment;
    private int stream = NO_STREAM;
    private long thread;
    private int writesLeft;
    private long spanEndsBy;
    private boolean isStreaming;

    WriteRun(Environment environment) {
        this.environment = environment;
    }

    /** Whether the calling thread has lately written to this stream and no other, quickly and without a read. */
    boolean isStreaming(int number) {
        return isStreaming && continues(number);
    }

    private boolean continues(int number) {
        return number == stream && thread == Thread.currentThread().getId();
    }

    void wrote(int number) {
        if (!continues(number)) {
            stream = number;
            thread = Thread.currentThread().getId();
            writesLeft = WRITES_PER_SPAN;
            spanEndsBy = 0;
            isStreaming = false;
        }
        if (--writesLeft == 0) {
            long now = environment.now();
            isStreaming = now < spanEndsBy;
            spanEndsBy = now + MAX_SPAN_NANOS;
            writesLeft = WRITES_PER_SPAN;
        }
    }

    void read(int number) {
        if (number == stream) {
            end();
        }
    }

    void end() {
        stream = NO_STREAM;
    }
}
