package io.rdmasock.core.link.driver;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.link.Sleeper;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class FutexTableTest {
    private static final int THREADS = 512;

    /** The kernel takes a while to change over to the new table. An older kernel has no such table at all. */
    @Test
    @Timeout(60)
    void aTableOfTheProcessGrowsWithItsSleepingThreads() throws InterruptedException {
        List<Thread> threads = new ArrayList<>();
        try {
            while (threads.size() < THREADS) {
                Thread thread = new Thread(() -> {
                    while (!Thread.currentThread().isInterrupted()) {
                        FutexTable.park(new Sleeper(1), -1);
                    }
                });
                threads.add(thread);
                thread.start();
            }
            int before = FutexTable.buckets();
            do {
                FutexTable.growIfCrowded();
                Thread.sleep(10);
            } while (before > 0 && FutexTable.buckets() < THREADS);
            assertThat(FutexTable.buckets()).isEqualTo(before > 0 ? Math.max(before, THREADS) : before);
        } finally {
            threads.forEach(Thread::interrupt);
        }
    }
}
