package io.rdmasock.core.protocol;

/**
 * The settings that shape a stream.
 *
 * @param eagerLimit the largest write that goes in frames, or {@link #ONE_FRAME}
 * @param zeroCopyBytes the smallest write that may go without a copy
 */
public record StreamConfig(long eagerLimit, long stallNanos, long idleNanos, long zeroCopyBytes) {
    public static final long ONE_FRAME = -1;

    /** Without zero copy. */
    public StreamConfig(long eagerLimit, long stallNanos, long idleNanos) {
        this(eagerLimit, stallNanos, idleNanos, Long.MAX_VALUE);
    }
}
