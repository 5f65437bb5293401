package io.rdmasock.bindings.libc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(value = 30, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class FutexTest {
    private static final int BYTES = 4096;

    private final int file = MemoryFile.create(LibcConstants.MFD_CLOEXEC);
    private final long word;

    FutexTest() throws IOException {
        LibC.C.ftruncate(file, BYTES);
        word = Memory.addressOf(Memory.mapShared(file, BYTES, null));
    }

    @AfterEach
    void close() {
        LibC.C.close(file);
    }

    @Test
    void anotherValueOrNoTimeMeansNoSleep() {
        Futex.await(word, 1, -1);
        Futex.await(word, 0, 0);
    }

    @Test
    void aSleepLastsAtLeastHalfOfItsTimeOut() {
        long start = System.nanoTime();
        Futex.await(word, 0, 63);
        assertThat(System.nanoTime() - start).isGreaterThanOrEqualTo(MILLISECONDS.toNanos(32));
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 60_000, Long.MAX_VALUE})
    void aWakeUpThroughAnotherMappingEndsTheSleep(long timeoutMillis) throws Exception {
        long sameWord = Memory.addressOf(Memory.mapShared(file, BYTES, null));
        Thread sleeper = new Thread(() -> Futex.await(word, 0, timeoutMillis));
        sleeper.setDaemon(true);
        sleeper.start();
        sleeper.join(20);
        assertThat(sleeper.isAlive()).isTrue();

        for (int i = 0; i < 10_000 && sleeper.isAlive(); i++) {
            Futex.wake(sameWord);
            sleeper.join(1);
        }

        assertThat(sleeper.isAlive()).isFalse();
    }
}
