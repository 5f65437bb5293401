package io.rdmasock.core.setup;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RoutePauseTest {
    private static final FallbackCause STALLED = FallbackCause.of(Reason.STALLED);
    private static final FallbackCause REFUSED = FallbackCause.of(Reason.NO_AGENT);

    private final RoutePause pause = new RoutePause();
    private long now;

    /** Lets time pass until the pause is over, and returns how many steps that took. */
    private long waitOut(long stepNanos) {
        long steps = 0;
        for (; pause.cause(now) != null && steps < 10_000; steps++) {
            now += stepNanos;
        }
        return steps;
    }

    /** Opens a link whose streams break three seconds later, and returns the pause in seconds. */
    private long breakNext(long carriedBytes, int streamsAtOnce) {
        pause.linked();
        now += SECONDS.toNanos(3);
        for (int i = 0; i < streamsAtOnce; i++) {
            pause.delivered(carriedBytes);
            pause.broke(STALLED, now++);
        }
        return waitOut(SECONDS.toNanos(1));
    }

    @Test
    void pausesGrowToMinutesHoweverManyStreamsBreakTogether() {
        assertThat(LongStream.range(0, 9).map(i -> breakNext(10_000, 50)))
                .containsExactly(0L, 8L, 16L, 32L, 64L, 128L, 256L, 300L, 300L);
    }

    @Test
    void aLinkThatWorkedEndsTheSeries() {
        breakNext(0, 1);
        assertThat(breakNext(0, 1)).isPositive();
        assertThat(breakNext(64 << 20, 1)).isZero();
        assertThat(breakNext(0, 1)).isPositive();
        assertThat(breakNext(1 << 20, 50)).isZero();
    }

    @Test
    void soDoManyShortStreamsThatEndedWell() {
        breakNext(0, 1);
        assertThat(breakNext(0, 1)).isPositive();
        for (int i = 0; i < 100; i++) {
            pause.delivered(100_000);
        }

        assertThat(breakNext(0, 1)).isZero();
        assertThat(breakNext(0, 1)).isEqualTo(8);
    }

    @Test
    void refusalsPauseForLongerAndLongerUntilThereIsALink() {
        List<Long> millis = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            pause.refused(REFUSED, now);
            assertThat(pause.cause(now)).isEqualTo(REFUSED);
            millis.add(waitOut(MILLISECONDS.toNanos(1)));
        }
        assertThat(millis).isSorted().startsWith(20L).endsWith(8000L);

        pause.refused(REFUSED, now);
        pause.linked();
        assertThat(pause.cause(now)).isNull();
    }
}
