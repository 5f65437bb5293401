package io.rdmasock.core.connection;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedThread;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.engine.TestBuffer;
import io.rdmasock.core.engine.TestEnd;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The data paths allocate nothing on the heap, on the application's thread or on the reactor. The JVM allocates when
 * it links or compiles code, so each test repeats its work on new connections until one round is free of that.
 */
class DataPathAllocationTest {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int MAX_ROUNDS = 20;

    /** Several blocks of a pipe, and less than the socket buffers allow. */
    private static final int LARGE = 448 << 10;

    private interface Work {
        void run() throws IOException;
    }

    private interface Round {
        /** Returns the bytes that the measured part allocated. */
        long run(ConnectionPair pair) throws IOException;
    }

    private static void assertNoAllocation(Round round) throws IOException {
        List<Long> allocated = new ArrayList<>();
        while (allocated.size() < MAX_ROUNDS && !allocated.contains(0L)) {
            try (ConnectionPair pair = new ConnectionPair(ConnectionPair.NO_SPIN)) {
                pair.link();
                allocated.add(round.run(pair));
                assertThat(pair.localLink.hasSentPayload()).isTrue();
            }
        }
        assertThat(allocated).as("the bytes allocated in each round").contains(0L);
    }

    private static long measure(Work work) throws IOException {
        long reactor = SharedRuntime.REACTOR_THREAD.getId();
        long byReactor = THREADS.getThreadAllocatedBytes(reactor);
        long byCaller = THREADS.getCurrentThreadAllocatedBytes();
        work.run();
        byCaller = THREADS.getCurrentThreadAllocatedBytes() - byCaller;
        return byCaller + THREADS.getThreadAllocatedBytes(reactor) - byReactor;
    }

    private static void write(TestEnd end, TestBuffer buffer) throws IOException {
        buffer.bytes.clear();
        end.writeFully(buffer);
    }

    private static void read(TestEnd end, TestBuffer buffer) throws IOException {
        buffer.bytes.clear();
        end.readFully(buffer);
    }

    private static long measureTransfers(ConnectionPair pair, int length, int count) throws IOException {
        TestBuffer source = pair.local.buffer(length);
        TestBuffer target = pair.peer.buffer(length);
        return measure(() -> {
            for (int i = 0; i < count; i++) {
                write(pair.local, source);
                pair.peer.connection.operations.available();
                pair.local.connection.linkControl.checkLink(1);
                read(pair.peer, target);
            }
        });
    }

    @Test
    void smallReadsAndWrites() throws IOException {
        assertNoAllocation(pair -> measureTransfers(pair, 16, 200));
    }

    @Test
    void largeWritesThatTakeBlocks() throws IOException {
        assertNoAllocation(pair -> {
            long allocated = measureTransfers(pair, LARGE, 2);
            assertThat(pair.localLink.traffic().rendezvousSent).isEqualTo(2L * LARGE);
            return allocated;
        });
    }

    @Test
    void sleepingAndWaking() throws IOException {
        assertNoAllocation(pair -> {
            TestBuffer buffer = pair.local.buffer(1);
            int wakeUpsBefore = pair.localLink.fake.wakeUps();
            ScriptedThread<String> echo = new ScriptedThread<>(() -> {
                String text = pair.peer.receive(1);
                Await.until("the reader sleeps", pair.localLink::isArmed);
                pair.peer.send(text);
                return text;
            });
            // The move may have left the link armed, and the echo has to wait for the reader's own request.
            pair.localLink.disarm();
            long allocated = measure(() -> {
                write(pair.local, buffer);
                read(pair.local, buffer);
            });
            echo.result();
            assertThat(pair.localLink.fake.wakeUps()).isGreaterThan(wakeUpsBefore);
            return allocated;
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void movingBackAndGoingOnOverTcp(boolean withReplay) throws IOException {
        assertNoAllocation(pair -> {
            TestBuffer source = pair.local.buffer(LARGE);
            TestBuffer target = pair.peer.buffer(LARGE);
            TestBuffer small = pair.local.buffer(16);
            FallbackCause failure = FallbackCause.of(Reason.LINK_FAILED);
            long allocated = measure(() -> {
                write(pair.local, source);
                if (withReplay) {
                    pair.localLink.link.fail(failure);
                }
                pair.local.connection.linkControl.leaveLink(failure);
                read(pair.peer, target);
                write(pair.local, small);
                target.bytes.clear().limit(16);
                pair.peer.readFully(target);
            });
            Await.until("the stream has left the link", () -> pair.localLink.closes() == 1);
            return allocated;
        });
    }
}
