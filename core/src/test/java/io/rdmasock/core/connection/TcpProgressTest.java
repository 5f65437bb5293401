package io.rdmasock.core.connection;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TcpProgressTest {
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "a slow consumer, 1000, 800000, 4000000, true",
        "the same with a small receive buffer, 1000, 800000, 16384, true",
        "a reader that has stopped, 1000, 0, 65536, true",
        "a fast stream with full buffers, 1000, 2000000000, 6000000, false",
        "requests and replies, 1000, 64000, 64, false",
        "a connection at rest, 1000, 0, 0, false",
        "full buffers after a rest of a day, 86400000, 1000000, 6000000, true"
    })
    void aReaderIsBehindIfWhatWaitsWillTakeLong(String who, long millis, long carried, long waiting, boolean isBehind) {
        TcpProgress earlier = new TcpProgress(TimeUnit.HOURS.toNanos(1), 1L << 40, 0);
        TcpProgress now = new TcpProgress(
                earlier.time() + TimeUnit.MILLISECONDS.toNanos(millis), earlier.carried() + carried, waiting);

        assertThat(now.isReaderBehind(earlier)).as(who).isEqualTo(isBehind);
    }
}
