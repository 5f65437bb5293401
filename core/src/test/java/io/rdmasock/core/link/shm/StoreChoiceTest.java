package io.rdmasock.core.link.shm;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The times are made up, in nanoseconds for 64 KiB. */
class StoreChoiceTest {
    private static final int BYTES = 64 << 10;
    private static final long NEAR = 2_000;
    private static final long FAR = 28_000;
    private static final long STREAMING = 6_000;

    private final StoreChoice choice = new StoreChoice();

    private int streamedOfThousand(long ordinaryNanos, long streamingNanos) {
        int streamed = 0;
        for (int i = 0; i < 1000; i++) {
            boolean streams = choice.streams();
            choice.took(streams, BYTES, streams ? streamingNanos : ordinaryNanos);
            streamed += streams ? 1 : 0;
        }
        return streamed;
    }

    @Test
    void itFollowsThreadsThatMoveApartAndBack() {
        assertThat(streamedOfThousand(NEAR, STREAMING)).isZero();
        assertThat(streamedOfThousand(FAR, STREAMING)).isBetween(950, 999);
        assertThat(streamedOfThousand(NEAR, STREAMING)).isBetween(1, 128);
        assertThat(streamedOfThousand(NEAR, STREAMING)).isZero();
    }

    @Test
    void oneInterruptedCopyChangesNothing() {
        streamedOfThousand(NEAR, STREAMING);
        choice.took(false, BYTES, 1000 * NEAR);
        assertThat(streamedOfThousand(NEAR, STREAMING)).isZero();
    }

    @Test
    void whereBothAreSlowItOnlyTriesStreaming() {
        streamedOfThousand(FAR, FAR);
        assertThat(streamedOfThousand(FAR, FAR)).isBetween(1, 10);
    }
}
