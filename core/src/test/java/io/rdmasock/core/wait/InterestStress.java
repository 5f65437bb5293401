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

/** An interest that goes to sleep on a real connection, against a frame that makes the connection readable. */
public final class InterestStress {
    private InterestStress() {}

    /** The outcome is whether the owner knows of the frame, and whether the link signalled. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The frame was seen before the sleep.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The link wakes the sleeper.")
    @Outcome(expect = FORBIDDEN, desc = "The owner sleeps beside a frame.")
    @State
    public static class SleepAgainstFrame {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final StressInterest interest = new StressInterest(end.connection, null);

        public SleepAgainstFrame() {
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
            end.receiveFrame();
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = end.link.isSignalled();
        }
    }

    /** Another thread takes a stale wake-up off the link, and must not take the wake-up for the new frame with it. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The frame was seen before the sleep.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The link wakes the sleeper.")
    @Outcome(expect = FORBIDDEN, desc = "The owner sleeps beside a frame.")
    @State
    public static class RearmAgainstFrame {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final StressInterest interest = new StressInterest(end.connection, null);

        public RearmAgainstFrame() {
            interest.setEvents(READABLE, false);
            end.link.signalWithoutFrame();
        }

        @Actor
        public void otherThread() {
            barrier.arrive();
            interest.linkWoke();
        }

        @Actor
        public void peer() {
            barrier.arrive();
            end.receiveFrame();
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r1 = interest.wasWoken;
            result.r2 = end.link.isSignalled();
        }
    }
}
