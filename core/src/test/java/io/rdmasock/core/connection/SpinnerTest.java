package io.rdmasock.core.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SpinnerTest {
    @Test
    void aFailedSpinComesOffTheTimeOut() {
        Spinner spinner = new Spinner(TimeUnit.MILLISECONDS.toNanos(20));
        assertThat(spinner.begin()).isTrue();
        while (spinner.pause()) {}

        assertThat(spinner.millisLeftOf(60_000)).isBetween(1L, 59_980L);
        assertThat(spinner.millisLeftOf(5)).isOne();
        assertThat(spinner.millisLeftOf(-1)).isEqualTo(-1);
    }
}
