package io.rdmasock.core.link.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rdmasock.core.engine.Await;
import io.rdmasock.core.engine.ScriptedThread;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompletionPollerTest {
    private final AtomicInteger polls = new AtomicInteger();
    private final Semaphore mayReturn = new Semaphore(0);
    private volatile int completions;

    private final CompletionPoller poller = new CompletionPoller(() -> {
        polls.incrementAndGet();
        mayReturn.acquireUninterruptibly();
        return completions;
    });

    private ScriptedThread<Boolean> beginPoll() throws IOException {
        ScriptedThread<Boolean> spinner = new ScriptedThread<>(poller::tryPoll);
        Await.until("it polls", () -> polls.get() == 1);
        return spinner;
    }

    @Test
    void aThreadThatSpinsNeitherWaitsForAnotherNorOverwritesWhatThatHasFound() throws IOException {
        ScriptedThread<Boolean> first = beginPoll();
        assertThat(poller.tryPoll()).isFalse();
        assertThat(poller.found()).isZero();

        completions = 3;
        mayReturn.release(2);
        assertThat(first.result()).isTrue();
        assertThat(poller.tryPoll()).isFalse();
        assertThat(poller.pollNow()).isFalse();
        assertThat(poller.found()).isEqualTo(3);
        assertThat(polls).hasValue(1);

        poller.taken();
        assertThat(poller.tryPoll()).isTrue();
    }

    /** What came after the other poll began would be missed otherwise. */
    @Test
    void theMonitorsHolderPollsAfterAPollThatIsUnderWay() throws IOException {
        ScriptedThread<Boolean> spinner = beginPoll();
        ScriptedThread<Boolean> holder = new ScriptedThread<>(poller::pollNow);
        Await.until("it waits", () -> holder.isIn(CompletionPoller.class, "awaitPoll"));
        mayReturn.release(2);
        assertThat(List.of(spinner.result(), holder.result())).containsExactly(false, true);
        assertThat(polls).hasValue(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {-5, 0, 1})
    void closeWaitsForAPollAndAllowsNoOther(int result) throws IOException {
        beginPoll();
        ScriptedThread<Boolean> closer = new ScriptedThread<>(() -> {
            poller.close();
            return mayReturn.availablePermits() < 9;
        });
        Await.until("it waits", () -> closer.isIn(CompletionPoller.class, "awaitPoll"));
        completions = result;
        mayReturn.release(9);
        assertThat(closer.result()).isTrue();
        assertThat(poller.tryPoll()).isFalse();
        assertThat(poller.found()).isZero();
        assertThat(polls).hasValue(1);
    }

    @Test
    void aPollThatThrowsLeavesTheQueueToTheNext() {
        CompletionPoller failingOnce = new CompletionPoller(() -> {
            if (polls.getAndIncrement() == 0) {
                throw new StackOverflowError();
            }
            return 1;
        });
        assertThatThrownBy(failingOnce::tryPoll).isInstanceOf(StackOverflowError.class);
        assertThat(failingOnce.tryPoll()).isTrue();
    }

    /** As in a link: threads spin, and whoever finds something takes it under a monitor, as does a thread that polls for sure. */
    @Test
    void eachCompletionIsTakenOnceAndInOrder() throws IOException {
        int total = 200_000;
        int[] batchAndTaken = new int[2];
        CompletionPoller busy = new CompletionPoller(() -> {
            int poll = polls.incrementAndGet();
            batchAndTaken[0] += poll % 2;
            return poll % 2;
        });
        List<ScriptedThread<Boolean>> threads = new ArrayList<>();
        for (boolean spins : List.of(true, true, false)) {
            threads.add(new ScriptedThread<>(() -> {
                boolean isInOrder = true;
                while (polls.get() < total) {
                    if (!spins || busy.tryPoll()) {
                        synchronized (batchAndTaken) {
                            if (!spins) {
                                busy.pollNow();
                            }
                            if (busy.found() > 0) {
                                isInOrder &= batchAndTaken[0] == ++batchAndTaken[1];
                                busy.taken();
                            }
                        }
                    }
                }
                return isInOrder;
            }));
        }
        for (ScriptedThread<Boolean> thread : threads) {
            assertThat(thread.result()).isTrue();
        }
        assertThat(batchAndTaken[1]).isEqualTo((polls.get() + 1) / 2);
    }
}
