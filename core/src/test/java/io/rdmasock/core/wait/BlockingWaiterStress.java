package io.rdmasock.core.wait;

import static io.rdmasock.core.protocol.StreamFlags.READABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.common.Step;
import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressConnection;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A blocking reader that goes to sleep on a real connection, against a frame. */
public final class BlockingWaiterStress {
    private BlockingWaiterStress() {}

    /** The outcome is whether the reader skipped its sleep, and whether the link signalled. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The frame was seen before the sleep.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The link wakes the sleeper.")
    @Outcome(expect = FORBIDDEN, desc = "The reader sleeps beside a frame.")
    @State
    public static class SleepAgainstFrame {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final FirstStepSpy spy = new FirstStepSpy(end.connection);
        private final BlockingWaiter waiter = newReader(spy, end);

        @Actor
        public void reader(ZZ_Result result) {
            barrier.arrive();
            waiter.sleep(0);
            result.r1 = spy.firstResult == 0;
        }

        @Actor
        public void peer() {
            barrier.arrive();
            end.receiveFrame();
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = end.link.isSignalled();
        }
    }

    /**
     * Another thread takes the frame. The fake link's descriptor is never readable, so only that thread can end the
     * sleep.
     */
    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "The reader was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "The reader slept until its time-out.")
    @State
    public static class SleepAgainstOtherPoller {
        private static final long TIMEOUT_MILLIS = 15_000;

        /** One lost wake-up fails the test, so later samples need not wait for theirs. */
        private static final AtomicBoolean HAS_FAILED = new AtomicBoolean();

        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final BlockingWaiter waiter = newReader(end.connection, end);

        @Actor
        public void reader(Z_Result result) {
            barrier.arrive();
            long start = System.nanoTime();
            waiter.sleep(HAS_FAILED.get() ? 0 : TIMEOUT_MILLIS);
            result.r1 = System.nanoTime() - start < TimeUnit.MILLISECONDS.toNanos(TIMEOUT_MILLIS);
            if (!result.r1) {
                HAS_FAILED.set(true);
            }
        }

        @Actor
        public void otherThread() {
            barrier.arrive();
            end.receiveFrame();
            end.connection.pollReady(READABLE);
        }
    }

    private static BlockingWaiter newReader(Waitable connection, StressConnection end) {
        return new BlockingWaiter(connection, end.socket.fd(), READABLE, new AdaptiveSpin(0));
    }

    /** Records the result of a waiter's first step, which is 0 if the waiter need not sleep. */
    private static final class FirstStepSpy implements Waitable {
        private static final long NO_STEP = -1;

        private final Waitable connection;
        private long firstResult = NO_STEP;

        FirstStepSpy(Waitable connection) {
            this.connection = connection;
        }

        @Override
        public int flags() {
            return connection.flags();
        }

        @Override
        public int pollReady(int events) {
            return connection.pollReady(events);
        }

        @Override
        public <A> long update(Step<Waitable.State, A> step, A argument, long number) {
            long result = connection.update(step, argument, number);
            if (firstResult == NO_STEP) {
                firstResult = result;
            }
            return result;
        }
    }
}
