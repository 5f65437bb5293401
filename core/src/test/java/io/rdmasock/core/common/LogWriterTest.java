package io.rdmasock.core.common;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LogWriterTest {
    private static final String LONG = "x".repeat(LogWriter.MAX_WAITING_CHARS / 16);

    private final LogWriter writer = LogWriter.start();
    private final List<String> written = new CopyOnWriteArrayList<>();
    private final CompletableFuture<Thread> writingThread = new CompletableFuture<>();
    private final CompletableFuture<Boolean> unblocked = new CompletableFuture<>();
    private final LogWriter.Destination blocking = (level, millis, text) -> {
        writingThread.complete(Thread.currentThread());
        return unblocked.join() && written.add(text);
    };

    @AfterEach
    void stop() {
        unblocked.complete(true);
        writer.stop();
    }

    private void add(Log.Level level, String text) {
        writer.add(new LogWriter.Line(blocking, level, text));
    }

    private void awaitLines(int count) throws IOException {
        unblocked.complete(true);
        Await.until("the lines are written", () -> written.size() >= count);
    }

    @Test
    void aBlockedOutputHoldsNoCallerUpAndItsLossesAreSaid() throws IOException {
        IntStream.range(0, 1000).parallel().forEach(i -> add(Log.Level.WARNING, LONG));
        writer.flush();
        assertThat(writer.lost()).isEqualTo(984);
        awaitLines(17);
        assertThat(written).hasSize(17).last().asString().startsWith("984 lines are missing");
    }

    @Test
    void debugLinesLeaveRoomForWarningsAndAGapIsMarkedInItsPlace() throws IOException {
        IntStream.range(0, 20).forEach(i -> add(Log.Level.DEBUG, LONG));
        add(Log.Level.WARNING, "warning");
        awaitLines(14);
        assertThat(written.get(12)).startsWith("8 lines are missing");
        assertThat(written.get(13)).isEqualTo("warning");
    }

    @Test
    void refusedLinesAreSaidOnceTheOutputWorksAgain() throws IOException {
        for (int i = 1; i <= 3; i++) {
            writer.add(new LogWriter.Line((level, millis, text) -> false, Log.Level.INFO, "refused"));
            long expected = i;
            Await.until("the line is lost", () -> writer.lost() == expected);
        }
        add(Log.Level.INFO, "taken");
        awaitLines(2);
        assertThat(written.get(0)).startsWith("3 lines are missing");
    }

    @Test
    void aLineOutlastsAFullHeap() throws IOException {
        AtomicInteger tries = new AtomicInteger();
        LogWriter.Destination failingOnce = (level, millis, text) -> {
            if (tries.incrementAndGet() == 1) {
                throw new OutOfMemoryError();
            }
            return written.add(text);
        };
        writer.add(new LogWriter.Line(failingOnce, Log.Level.ERROR, "kept"));
        awaitLines(1);
        assertThat(written).containsExactly("kept");
    }

    @Test
    void theThreadIsADaemonThatSleepsWithNoTimerAndOutlivesAnInterrupt() throws IOException {
        add(Log.Level.INFO, "first");
        awaitLines(1);
        Thread thread = writingThread.join();
        assertThat(thread.isDaemon()).isTrue();
        thread.interrupt();
        Await.until("it sleeps", () -> !thread.isInterrupted() && thread.getState() == Thread.State.WAITING);
        add(Log.Level.INFO, "second");
        awaitLines(2);
        writer.stop();
        Await.until("it has ended", () -> !thread.isAlive());
    }
}
