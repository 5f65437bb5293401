package io.rdmasock.core.wait;

import static io.rdmasock.core.protocol.StreamFlags.READABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.stress.StressSleep;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.Z_Result;

/** A blocking reader that goes to sleep on a real connection and a real futex, against a write. */
public final class BlockingWaiterStress {
    private BlockingWaiterStress() {}

    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "The thread was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "The thread slept until its time-out.")
    @State
    public static class SleepAgainstWrite {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final BlockingWaiter waiter =
                new BlockingWaiter(end.connection, READABLE, new AdaptiveSpin(StressConnection.SPINS));

        @Actor
        public void reader(Z_Result result) {
            barrier.arrive();
            result.r1 = StressSleep.endsEarly(waiter::sleep);
        }

        @Actor
        public void peer() {
            barrier.arrive();
            end.receiveByte();
        }

        @Arbiter
        public void check(Z_Result result) {
            end.recycle();
        }
    }

    /** The peer's wake-up is lost, so only the other thread that finds the byte can end the sleep. */
    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "The thread was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "The thread slept until its time-out.")
    @State
    public static class SleepAgainstOtherPoller {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final BlockingWaiter waiter =
                new BlockingWaiter(end.connection, READABLE, new AdaptiveSpin(StressConnection.SPINS));

        @Actor
        public void reader(Z_Result result) {
            barrier.arrive();
            result.r1 = StressSleep.endsEarly(waiter::sleep);
        }

        @Actor
        public void otherThread() {
            barrier.arrive();
            end.link.fake.losesWakeUps = true;
            end.receiveByte();
            end.armAndPoll();
        }

        @Arbiter
        public void check(Z_Result result) {
            end.recycle();
        }
    }
}
