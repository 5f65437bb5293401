package io.rdmasock.core.wait;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class CoresTest {
    private static final long SLICE = TimeUnit.MILLISECONDS.toNanos(3);
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private final Cores cores = new Cores();
    private long now = SECOND;

    private void yieldFor(int core, long nanos) {
        cores.leave(core, now);
        now += nanos;
        cores.comeBack(core, now);
    }

    @Test
    void aBusyCoreStopsNoSpinOnTheOther63() {
        yieldFor(5, SLICE);
        assertThat(cores.isSpare(5, now)).isTrue();
        yieldFor(5, SLICE);
        for (int core = 0; core < 64; core++) {
            assertThat(cores.isSpare(core, now)).isEqualTo(core != 5);
        }
        assertThat(cores.isSpare(5, now + SECOND / 4)).isTrue();
    }

    @Test
    void aCoreThatStaysBusyLosesUnderTwoPercent() {
        long lost = 0;
        while (now < 11 * SECOND) {
            if (cores.isSpare(0, now)) {
                yieldFor(0, SLICE);
                lost += SLICE;
            } else {
                now += SLICE;
            }
        }
        assertThat(lost).isBetween(SECOND / 10, SECOND / 5);
    }

    @Test
    void aLongLineOfPollersIsNoBusyThread() {
        for (int turn = 0; turn < 10_000; turn++) {
            yieldFor(0, 5_000);
        }
        assertThat(cores.isSpare(0, now)).isTrue();
    }

    @Test
    void aPauseOfTheWholeProcessCountsAsOneSlice() {
        cores.leave(0, now);
        now += SECOND;
        for (int thread = 0; thread < 100; thread++) {
            cores.comeBack(0, now += 5_000);
        }
        assertThat(cores.isSpare(0, now)).isTrue();
    }
}
