package io.rdmasock.core.protocol;

/**
 * The settings that shape a stream.
 *
 * @param eagerLimit the largest write that goes in frames, or {@link #ONE_FRAME}
 */
public record StreamConfig(long eagerLimit, long stallNanos, long idleNanos) {
    public static final long ONE_FRAME = -1;
}
