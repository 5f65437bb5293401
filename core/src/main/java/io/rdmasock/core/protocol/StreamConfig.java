package io.rdmasock.core.protocol;

/**
 * The settings that shape a stream.
 *
 * @param eagerLimit see {@link io.rdmasock.core.link.LinkTerms}
 * @param zeroCopyBytes the smallest write that may go without a copy
 */
public record StreamConfig(long eagerLimit, long stallNanos, long idleNanos, long zeroCopyBytes) {

    /** Without zero copy. */
    public StreamConfig(long eagerLimit, long stallNanos, long idleNanos) {
        this(eagerLimit, stallNanos, idleNanos, Long.MAX_VALUE);
    }
}
