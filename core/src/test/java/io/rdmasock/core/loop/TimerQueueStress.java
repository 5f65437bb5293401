package io.rdmasock.core.loop;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.stress.StressBarrier;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A new timer against a reactor that is about to sleep. The outcome is whether the reactor saw it, and was woken. */
@JCStressTest
@Outcome(id = "true, false", expect = ACCEPTABLE, desc = "The reactor sleeps only until the new timer.")
@Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The reactor is woken.")
@Outcome(expect = FORBIDDEN, desc = "The reactor sleeps past the timer, or is woken for nothing.")
@State
public class TimerQueueStress {
    private static final long SOON = 1;
    private static final long LATER = 2;

    private final StressBarrier barrier = new StressBarrier();
    private final AtomicBoolean wasWoken = new AtomicBoolean();
    private final TimerQueue timers = new TimerQueue(() -> wasWoken.set(true));
    private final Timer timer = new Timer(() -> {});

    public TimerQueueStress() {
        timers.schedule(new Timer(() -> {}), LATER);
    }

    @Actor
    public void reactor(ZZ_Result result) {
        barrier.arrive();
        result.r1 = timers.prepareToSleep() == SOON;
    }

    @Actor
    public void scheduler() {
        barrier.arrive();
        timers.schedule(timer, SOON);
    }

    @Arbiter
    public void check(ZZ_Result result) {
        result.r2 = wasWoken.get();
    }
}
