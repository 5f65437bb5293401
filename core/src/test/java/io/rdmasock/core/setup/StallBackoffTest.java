package io.rdmasock.core.setup;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StallBackoffTest {
    private final StallBackoff stalls = new StallBackoff();

    /** Lets the next link break three seconds after it may be offered, and returns the pause in seconds. */
    private long breakNext(long carriedBytes, int linksAtOnce) {
        long now = stalls.until() + SECONDS.toNanos(3);
        for (int i = 0; i < linksAtOnce; i++) {
            stalls.linkBroke(carriedBytes, now + i);
        }
        return (stalls.until() - now) / SECONDS.toNanos(1);
    }

    @Test
    void pausesGrowToMinutesHoweverManyLinksBreakTogether() {
        assertThat(LongStream.range(0, 9).map(i -> breakNext(1 << 20, 50)))
                .containsExactly(0L, 8L, 16L, 32L, 64L, 128L, 256L, 300L, 300L);
    }

    @Test
    void aLinkThatWorkedEndsTheSeries() {
        breakNext(0, 1);
        assertThat(breakNext(0, 1)).isPositive();
        assertThat(breakNext(64 << 20, 1)).isZero();
    }
}
