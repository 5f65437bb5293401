package io.rdmasock.core.wait;

import static io.rdmasock.core.protocol.StreamFlags.READABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.stress.StressInterest;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** An interest that goes to sleep on a real connection, against a write that makes the connection readable. */
public final class InterestStress {
    private InterestStress() {}

    /** The outcome is whether the owner knows of the byte, and whether the bell was rung. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The byte was seen before the sleep.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The link wakes the sleeper.")
    @Outcome(expect = FORBIDDEN, desc = "The owner sleeps beside a byte.")
    @State
    public static class SleepAgainstWrite {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final StressInterest interest = new StressInterest(end.connection, null);

        public SleepAgainstWrite() {
            interest.setEvents(READABLE, true);
            interest.wasWoken = false;
        }

        @Actor
        public void owner(ZZ_Result result) {
            barrier.arrive();
            result.r1 = !interest.sleep() || interest.wasWoken;
        }

        @Actor
        public void peer() {
            barrier.arrive();
            end.receiveByte();
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = end.link.fake.wasSetRung();
            end.recycle();
        }
    }

    /** Another thread renews the sleeping interest's wish, which the peer has used up. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The byte was seen before the sleep.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The link wakes the sleeper.")
    @Outcome(expect = FORBIDDEN, desc = "The owner sleeps beside a byte.")
    @State
    public static class RearmAgainstWrite {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final StressInterest interest = new StressInterest(end.connection, null);

        public RearmAgainstWrite() {
            interest.setEvents(READABLE, false);
            end.link.disarm();
        }

        @Actor
        public void otherThread() {
            barrier.arrive();
            end.armAndPoll();
        }

        @Actor
        public void peer() {
            barrier.arrive();
            end.receiveByte();
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r1 = interest.wasWoken;
            result.r2 = end.link.fake.wasSetRung();
            end.recycle();
        }
    }
}
