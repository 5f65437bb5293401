package io.rdmasock.core.link.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class BlockingCallsTest {
    @Test
    void aCallWaitsForAnotherOnlyAtTheLimit() throws Exception {
        BlockingCalls calls = new BlockingCalls("limited", 3);
        Semaphore gate = new Semaphore(0);
        AtomicInteger entered = new AtomicInteger();
        for (int i = 0; i < 4; i++) {
            calls.execute(() -> {
                entered.incrementAndGet();
                gate.acquireUninterruptibly();
            });
        }

        Await.until("three calls are made", () -> gate.getQueueLength() == 3);
        assertThat(threadsNamed("limited")).isEqualTo(3);
        assertThat(entered).hasValue(3);
        gate.release(4);
        Await.until("the threads have ended", () -> threadsNamed("limited") == 0);
        assertThat(entered).hasValue(4);
    }

    /** Each pair of calls can end only if both run at once, while threads come and go. */
    @Test
    void noCallIsLeftBehindOneThatBlocks() throws Exception {
        BlockingCalls calls = new BlockingCalls("paired", 64);
        Semaphore done = new Semaphore(0);
        for (int i = 0; i < 20_000; i++) {
            Semaphore second = new Semaphore(0);
            boolean endsThread = i % 100 == 0;
            calls.execute(() -> {
                second.acquireUninterruptibly();
                done.release();
                if (endsThread) {
                    Thread.currentThread().interrupt();
                }
            });
            calls.execute(second::release);

            assertThat(done.tryAcquire(Await.HANG_MILLIS, TimeUnit.MILLISECONDS))
                    .isTrue();
        }
    }

    private static long threadsNamed(String name) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals(name))
                .count();
    }
}
