package io.rdmasock.core.link.pipe;

/**
 * Chooses between ordinary and non-temporal stores by what recent copies cost. Ordinary stores are best between cores
 * that share a cache. Between other cores, each line is first fetched from the reader's cache and then taken out of the
 * writer's, so going through memory is several times faster. The scheduler moves threads, so the best choice changes.
 * Guarded by the connection's lock.
 */
final class CopySelector {
    /** Non-temporal stores also cost the reader something, which the writer does not see. */
    private static final double NON_TEMPORAL_HANDICAP = 2;
    /** Ordinary stores that are this fast are not worth a trial of non-temporal ones. */
    private static final double FAST_NANOS_PER_BYTE = 0.125;
    /** One slow copy may have been interrupted, so a cost rises by at most this factor at a time. */
    private static final double MAX_RISE = 1.25;

    private static final int COPIES_PER_TRIAL = 128;

    // Both costs are in nanoseconds per byte.
    private double ordinaryCost = FAST_NANOS_PER_BYTE / 4;
    private double nonTemporalCost = FAST_NANOS_PER_BYTE;

    private int copies;

    boolean nextIsNonTemporal() {
        boolean isTrial = ++copies % COPIES_PER_TRIAL == 0 && ordinaryCost > FAST_NANOS_PER_BYTE;
        return (NON_TEMPORAL_HANDICAP * nonTemporalCost < ordinaryCost) != isTrial;
    }

    void recordCopy(boolean wasNonTemporal, int bytes, long nanos) {
        double cost = Math.max(1, nanos) / (double) bytes;
        if (wasNonTemporal) {
            nonTemporalCost = Math.min(cost, MAX_RISE * nonTemporalCost);
        } else {
            ordinaryCost = Math.min(cost, MAX_RISE * ordinaryCost);
        }
    }
}
