package io.rdmasock.core.connection;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedThread;
import io.rdmasock.core.engine.TestBuffer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;

/**
 * A writer holds the connection's lock nearly all the time, while another thread waits for it. The scheduler decides
 * how soon the waiter runs. So these tests count the turns that the writer takes without first pausing for the waiter.
 */
class LockStarvationTest {
    /** Well above the number of pauses after which the lock takes a waiter for starved. */
    private static final int SLEEPS_PER_TURN = 30;

    private static final int MAX_TURNS = 1000;

    private final ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN);
    private final Connection connection = pair.local.connection;
    private final AtomicBoolean waiterHadTheLock = new AtomicBoolean();

    // Owned by the writer, which is the test's thread.
    private ScriptedThread<Long> waiter;
    private long writerSleeps;
    private int turnsWithoutPause;

    LockStarvationTest() throws IOException {}

    @AfterEach
    void close() throws IOException {
        pair.close();
    }

    /** Runs under the lock, and keeps it until the waiter is starved. */
    private void holdLock() {
        if (waiterHadTheLock.get()) {
            return;
        }
        if (waiter == null) {
            waiter = new ScriptedThread<>(() ->
                    connection.update((flag, none, unused) -> flag.getAndSet(true) ? 0 : 1, waiterHadTheLock, this, 0));
        } else if (ScriptedThread.sleepsOfCurrentThread() == writerSleeps) {
            turnsWithoutPause++;
        }
        awaitWaitersSleeps();
        writerSleeps = ScriptedThread.sleepsOfCurrentThread();
    }

    private void awaitWaitersSleeps() {
        long target = waiter.sleeps() + SLEEPS_PER_TURN;
        try {
            Await.until("the waiter is starved", () -> waiter.sleeps() >= target);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private void writeUntilTheWaiterHadTheLock(Runnable underLock) throws IOException {
        // From now on writes on TCP happen under the lock.
        connection.linkControl.takeOverSocket();
        TestBuffer oneByte = pair.local.buffer(1);
        oneByte.beforeCopy = underLock;
        for (int turn = 0; turn < MAX_TURNS && !waiterHadTheLock.get(); turn++) {
            oneByte.bytes.clear();
            pair.local.writeFully(oneByte);
        }
        assertThat(waiterHadTheLock).isTrue();
        assertThat(waiter.result()).isEqualTo(1);
    }

    @RepeatedTest(5)
    void aBusyWriterStandsBackForAStarvedThread() throws IOException {
        writeUntilTheWaiterHadTheLock(this::holdLock);

        assertThat(turnsWithoutPause).isZero();
    }

    @Test
    void anInterruptNeitherEndsTheWaitForTheLockNorIsLost() throws IOException {
        writeUntilTheWaiterHadTheLock(() -> {
            holdLock();
            if (!waiterHadTheLock.get()) {
                waiter.thread.interrupt();
                awaitWaitersSleeps();
            }
        });

        assertThat(waiter.endedInterrupted()).isTrue();
    }
}
