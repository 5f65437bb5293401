package io.rdmasock.core.link;

/**
 * What one end of a link starts with.
 *
 * @param isShared whether the link may carry more than one stream
 * @param eagerLimit the largest write that is eager, or {@link #OWN_EAGER_LIMIT}
 */
public record LinkTerms(boolean isConnector, boolean isShared, long eagerLimit, Environment environment) {
    /** Leaves the eager limit to the transport. */
    public static final long OWN_EAGER_LIMIT = -1;

    public long eagerLimitOr(long transports) {
        return eagerLimit == OWN_EAGER_LIMIT ? transports : eagerLimit;
    }
}
