package io.rdmasock.core.wait;

import static io.rdmasock.core.protocol.StreamFlags.READABLE;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.stress.StressInterest;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZI_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A thread that wakes an interest, against the thread that polls it. */
public final class WakeQueueStress {
    private WakeQueueStress() {}

    /** The outcome is whether the poller sleeps, and whether it was woken. */
    @JCStressTest
    @Outcome(id = "false, false", expect = ACCEPTABLE, desc = "The poller found the interest.")
    @Outcome(id = "true, true", expect = ACCEPTABLE, desc = "The poller is woken.")
    @Outcome(expect = FORBIDDEN, desc = "The poller sleeps beside a queued interest, or is woken for nothing.")
    @State
    public static class AddAgainstPrepareToSleep {
        /** The queue never calls an interest's connection here, so all samples can share one. */
        private static final Waitable CONNECTION = StressConnection.onTcp().connection;

        private final StressBarrier barrier = new StressBarrier();
        private final AtomicBoolean wasWoken = new AtomicBoolean();
        private final WakeQueue<StressInterest> queue = new WakeQueue<>(() -> wasWoken.set(true));
        private final StressInterest interest = new StressInterest(CONNECTION, queue);

        public AddAgainstPrepareToSleep() {
            queue.wokeUp();
        }

        @Actor
        public void poller(ZZ_Result result) {
            barrier.arrive();
            result.r1 = queue.prepareToSleep();
        }

        @Actor
        public void waker() {
            barrier.arrive();
            queue.add(interest);
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = wasWoken.get();
        }
    }

    /** The outcome is whether the poller let go of the interest, and how often the queue holds it. */
    @JCStressTest
    @Outcome(id = "false, 0", expect = ACCEPTABLE, desc = "The poller goes on polling.")
    @Outcome(id = "true, 1", expect = ACCEPTABLE, desc = "The interest is queued again.")
    @Outcome(expect = FORBIDDEN, desc = "A ready interest is lost, or is polled twice.")
    @State
    public static class PutToSleepAgainstWake {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final WakeQueue<StressInterest> queue = new WakeQueue<>(() -> {});
        private final StressInterest interest = pollingInterest(end, queue);

        @Actor
        public void poller(ZI_Result result) {
            barrier.arrive();
            result.r1 = queue.putToSleep(interest);
        }

        @Actor
        public void waker() {
            barrier.arrive();
            end.receiveByte();
            end.armAndPoll();
        }

        @Arbiter
        public void check(ZI_Result result) {
            result.r2 = drain(queue);
            end.recycle();
        }
    }

    /** A ready interest that leaves and joins again is woken although its poller has not put it to sleep. */
    @JCStressTest
    @Outcome(id = "false, 0", expect = ACCEPTABLE, desc = "The poller goes on polling.")
    @Outcome(id = "true, 1", expect = ACCEPTABLE, desc = "The interest is queued again.")
    @Outcome(expect = FORBIDDEN, desc = "A ready interest is lost, or is polled twice.")
    @State
    public static class PutToSleepAgainstRejoin {
        private final StressBarrier barrier = new StressBarrier();
        private final StressConnection end = StressConnection.onLink();
        private final WakeQueue<StressInterest> queue = new WakeQueue<>(() -> {});
        private final StressInterest interest = pollingInterest(end, queue);

        public PutToSleepAgainstRejoin() {
            end.receiveByte();
            end.armAndPoll();
            interest.leave();
        }

        @Actor
        public void poller(ZI_Result result) {
            barrier.arrive();
            result.r1 = queue.putToSleep(interest);
        }

        @Actor
        public void waker() {
            barrier.arrive();
            interest.setEvents(READABLE, true);
        }

        @Arbiter
        public void check(ZI_Result result) {
            result.r2 = drain(queue);
            end.recycle();
        }
    }

    /** Returns an interest in reading that the poller has taken from the queue. */
    private static StressInterest pollingInterest(StressConnection end, WakeQueue<StressInterest> queue) {
        new StressInterest(end.connection, queue).setEvents(READABLE, true);
        return queue.take();
    }

    /** Counts no further than 2, since an interest that was queued twice can make the list circular. */
    private static int drain(WakeQueue<StressInterest> queue) {
        int count = 0;
        for (; count < 2 && !queue.isEmpty(); count++) {
            queue.take();
        }
        return count;
    }
}
