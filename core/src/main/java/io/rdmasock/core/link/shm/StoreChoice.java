package io.rdmasock.core.link.shm;

/**
 * Chooses between ordinary and streaming stores by what each has lately cost. Between cores that share a cache the
 * ordinary ones are best. Between others, each line is first fetched back from the reader's cache and then taken out of
 * the writer's, and going through memory is several times faster. Threads move, so the answer changes.
 */
final class StoreChoice {
    /** Streaming stores also cost the reader something, which the writer does not see. */
    private static final double STREAMING_HANDICAP = 2;
    /** Ordinary stores that are this fast are not worth a trial of the others. */
    private static final double FAST_NANOS_PER_BYTE = 0.125;
    /** One slow copy may have been interrupted, so a cost rises by at most this factor at a time. */
    private static final double MAX_RISE = 1.25;

    private static final int COPIES_PER_TRIAL = 128;

    // Nanoseconds a byte.
    private double ordinaryCost = FAST_NANOS_PER_BYTE / 4;
    private double streamingCost = FAST_NANOS_PER_BYTE;

    private int copies;

    /** Whether the next copy is to stream. */
    boolean streams() {
        boolean isTrial = ++copies % COPIES_PER_TRIAL == 0 && ordinaryCost > FAST_NANOS_PER_BYTE;
        return (STREAMING_HANDICAP * streamingCost < ordinaryCost) != isTrial;
    }

    void took(boolean streamed, int bytes, long nanos) {
        double cost = Math.max(1, nanos) / (double) bytes;
        if (streamed) {
            streamingCost = Math.min(cost, MAX_RISE * streamingCost);
        } else {
            ordinaryCost = Math.min(cost, MAX_RISE * ordinaryCost);
        }
    }
}
