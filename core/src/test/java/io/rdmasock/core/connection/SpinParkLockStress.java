package io.rdmasock.core.connection;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.stress.StressBarrier;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;

/** The lock admits one thread at a time, and each sees what the last one wrote. */
public final class SpinParkLockStress {
    private SpinParkLockStress() {}

    /** The outcome is the count that each thread reached. */
    @JCStressTest
    @Outcome(
            id = {"1, 2", "2, 1"},
            expect = ACCEPTABLE,
            desc = "One came after the other.")
    @Outcome(expect = FORBIDDEN, desc = "Both held the lock.")
    @State
    public static class Exclusion {
        private final SpinParkLock lock = new SpinParkLock();
        private final StressBarrier barrier = new StressBarrier();
        private int count;

        @Actor
        public void first(II_Result result) {
            result.r1 = increment();
        }

        @Actor
        public void second(II_Result result) {
            result.r2 = increment();
        }

        private int increment() {
            barrier.arrive();
            lock.lock();
            int reached = count + 1;
            Thread.onSpinWait();
            count = reached;
            lock.unlock();
            return reached;
        }
    }

    /** The outcome is the two fields as the reader saw them. */
    @JCStressTest
    @Outcome(id = "0, 0", expect = ACCEPTABLE, desc = "The reader came first.")
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The writer came first.")
    @Outcome(expect = FORBIDDEN, desc = "The reader saw half of the change.")
    @State
    public static class VisibilityAfterUnlock {
        private final SpinParkLock lock = new SpinParkLock();
        private final StressBarrier barrier = new StressBarrier();
        private int first;
        private int second;

        @Actor
        public void writer() {
            barrier.arrive();
            lock.lock();
            first = 1;
            second = 1;
            lock.unlock();
        }

        @Actor
        public void reader(II_Result result) {
            barrier.arrive();
            lock.lock();
            result.r2 = second;
            result.r1 = first;
            lock.unlock();
        }
    }

    /** A holder that has caught a throwable releases the lock by a write to its field. */
    @JCStressTest
    @Outcome(id = "0, 0", expect = ACCEPTABLE, desc = "The reader came first.")
    @Outcome(id = "1, 1", expect = ACCEPTABLE, desc = "The writer came first.")
    @Outcome(expect = FORBIDDEN, desc = "The reader saw half of the change.")
    @State
    public static class VisibilityAfterFieldWrite {
        private final SpinParkLock lock = new SpinParkLock();
        private final StressBarrier barrier = new StressBarrier();
        private int first;
        private int second;

        @Actor
        public void writer() {
            barrier.arrive();
            lock.lock();
            first = 1;
            second = 1;
            lock.held = 0;
        }

        @Actor
        public void reader(II_Result result) {
            barrier.arrive();
            lock.lock();
            result.r2 = second;
            result.r1 = first;
            lock.held = 0;
        }
    }
}
