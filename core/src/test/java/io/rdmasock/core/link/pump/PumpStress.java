package io.rdmasock.core.link.pump;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.stress.StressBarrier;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/** A waiter arms its stream, while the reader of another stream takes its frame. The outcome is whether the waiter saw the byte, and whether it was woken. */
@JCStressTest
@Outcome(
        id = {"true, false", "true, true"},
        expect = ACCEPTABLE,
        desc = "The waiter saw the byte.")
@Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The waiter is woken.")
@Outcome(expect = FORBIDDEN, desc = "The waiter sleeps beside a byte.")
@State
public class PumpStress {
    private final StressBarrier barrier = new StressBarrier();
    private final PumpPair pair = new PumpPair(FakeQueuePair.withoutDescriptor());
    private volatile boolean wasWoken;

    public PumpStress() {
        pair.receiveByte(0);
    }

    @Actor
    public void waiter(ZZ_Result result) {
        barrier.arrive();
        pair.stream(0).onWake(() -> wasWoken = true);
        pair.stream(0).arm(POLLIN, LinkStream.NO_BELL, true);
        result.r1 = pair.stream(0).hasBytes();
    }

    @Actor
    public void otherReader() {
        barrier.arrive();
        pair.stream(1).poll();
    }

    @Arbiter
    public void check(ZZ_Result result) {
        result.r2 = wasWoken;
    }
}
