package io.rdmasock.core.setup;

/**
 * Remembers whether the latest connections to one server did enough work to repay a link. Safe for any thread; a race
 * only loses one connection's entry.
 */
final class EndpointHistory {
    private static final int LATEST = 0xFF;

    /** Of the latest eight, this many may have been too short. A long one gains far more than a short one loses. */
    private static final int MAX_SHORT = 2;

    final StallBackoff stalls = new StallBackoff();

    /** A bit for each connection, set if it was too short. The newest is the lowest. */
    private volatile int shortOnes;

    void closed(boolean repaidLink) {
        int before = shortOnes;
        int after = (before << 1 | (repaidLink ? 0 : 1)) & LATEST;
        if (after != before) {
            shortOnes = after;
        }
    }

    /** Also true while nothing is known, as for a pool whose connections never close. */
    boolean expectsLongConnection() {
        return Integer.bitCount(shortOnes) <= MAX_SHORT;
    }
}
