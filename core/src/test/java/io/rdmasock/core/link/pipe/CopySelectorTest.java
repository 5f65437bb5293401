package io.rdmasock.core.link.pipe;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The times are made up, in nanoseconds for 64 KiB. */
class CopySelectorTest {
    private static final int BYTES = 64 << 10;
    private static final long NEAR = 2_000;
    private static final long FAR = 28_000;
    private static final long NON_TEMPORAL = 6_000;

    private final CopySelector selector = new CopySelector();

    private int nonTemporalOfThousand(long ordinaryNanos, long nonTemporalNanos) {
        int count = 0;
        for (int i = 0; i < 1000; i++) {
            boolean isNonTemporal = selector.nextIsNonTemporal();
            selector.recordCopy(isNonTemporal, BYTES, isNonTemporal ? nonTemporalNanos : ordinaryNanos);
            count += isNonTemporal ? 1 : 0;
        }
        return count;
    }

    @Test
    void itFollowsThreadsThatMoveApartAndBack() {
        assertThat(nonTemporalOfThousand(NEAR, NON_TEMPORAL)).isZero();
        assertThat(nonTemporalOfThousand(FAR, NON_TEMPORAL)).isBetween(950, 999);
        assertThat(nonTemporalOfThousand(NEAR, NON_TEMPORAL)).isBetween(1, 128);
        assertThat(nonTemporalOfThousand(NEAR, NON_TEMPORAL)).isZero();
    }

    @Test
    void oneInterruptedCopyChangesNothing() {
        nonTemporalOfThousand(NEAR, NON_TEMPORAL);
        selector.recordCopy(false, BYTES, 1000 * NEAR);
        assertThat(nonTemporalOfThousand(NEAR, NON_TEMPORAL)).isZero();
    }

    @Test
    void whereBothAreSlowItOnlyTriesNonTemporalStores() {
        nonTemporalOfThousand(FAR, FAR);
        assertThat(nonTemporalOfThousand(FAR, FAR)).isBetween(1, 10);
    }
}
