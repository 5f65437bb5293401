package io.rdmasock.core.link.pipe;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.link.ByteQueue;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressEnvironment;
import io.rdmasock.core.stress.StressSleep;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZI_Result;
import org.openjdk.jcstress.infra.results.ZZ_Result;
import org.openjdk.jcstress.infra.results.Z_Result;

/** The two ends of a pipe link, without connections. Most outcomes are whether the waiter saw the news, and whether its bell was rung. */
public final class PipeStress {
    private static final byte[] BYTE = {42};

    private PipeStress() {}

    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The waiter saw the byte.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The waiter is woken.")
    @Outcome(expect = FORBIDDEN, desc = "The waiter sleeps beside a byte.")
    @State
    public static class ArmAgainstWrite {
        private final StressBarrier barrier = new StressBarrier();
        private final ScriptedStream stream = FakeLink.small().join();

        @Actor
        public void reader(ZZ_Result result) {
            barrier.arrive();
            stream.pipe.arm(POLLIN, FakeLink.SETS_BELL, false);
            result.r1 = stream.pipe.hasBytes();
        }

        @Actor
        public void writer() {
            barrier.arrive();
            stream.peer.pipe.tryWrite(BYTE, 0, 1);
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = stream.fake.wasSetRung();
            stream.fake.recycle();
        }
    }

    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The waiter saw the room.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The waiter is woken.")
    @Outcome(expect = FORBIDDEN, desc = "The waiter sleeps beside room.")
    @State
    public static class ArmAgainstRead {
        private final StressBarrier barrier = new StressBarrier();
        private final ScriptedStream stream = FakeLink.small().join();
        private final ByteBuffer target = ByteBuffer.allocate(FakeLink.SMALL_PIPE_BYTES);

        public ArmAgainstRead() {
            ByteQueue bytes = new ByteQueue(new StressEnvironment());
            bytes.takeFrom(target, 0, target.capacity());
            if (stream.pipe.write(bytes) != target.capacity() || stream.pipe.hasRoom()) {
                throw new IllegalStateException("the pipe is not full");
            }
            stream.peer.pipe.poll();
        }

        @Actor
        public void writer(ZZ_Result result) {
            barrier.arrive();
            stream.pipe.arm(POLLOUT, FakeLink.SETS_BELL, false);
            result.r1 = stream.pipe.hasRoom();
        }

        @Actor
        public void reader() {
            barrier.arrive();
            stream.peer.pipe.read(target);
        }

        @Arbiter
        public void check(ZZ_Result result) {
            result.r2 = stream.fake.wasSetRung();
            stream.fake.recycle();
        }
    }

    /** The set is awake and has a mark of another stream to take, in the same word of its {@link ReadyMap}. */
    @JCStressTest
    @Outcome(
            id = {"true, false", "true, true"},
            expect = ACCEPTABLE,
            desc = "The waiter saw the mark.")
    @Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The waiter is woken.")
    @Outcome(expect = FORBIDDEN, desc = "The waiter sleeps beside a mark.")
    @State
    public static class BeginSleepAgainstMark {
        private final StressBarrier barrier = new StressBarrier();
        private final ScriptedStream stream = FakeLink.small().join();
        private final ReadyMap map = new ReadyMap(stream.fake.pipes, FakeLink.SETS_BELL);
        private final int start = stream.fake.pipes.layout.readyMap(false, FakeLink.SETS_BELL);
        private boolean wasWoken;

        public BeginSleepAgainstMark() {
            stream.onWake(() -> wasWoken = true);
            mark(stream.number + 1);
        }

        private int mark(int number) {
            return ReadyMap.mark(stream.fake.pipes.memory, start, number, true);
        }

        @Actor
        public void set(ZZ_Result result) {
            barrier.arrive();
            map.beginSleep(1);
            map.poll();
            result.r1 = wasWoken;
        }

        @Actor
        public void peer(ZZ_Result result) {
            barrier.arrive();
            result.r2 = mark(stream.number) != 0;
        }

        @Arbiter
        public void check(ZZ_Result result) {
            // A set that is woken has to find the mark.
            map.poll();
            result.r2 &= wasWoken;
            stream.fake.recycle();
        }
    }

    /** Another thread of the sleeper's own process wakes it, as a close does. */
    @JCStressTest
    @Outcome(id = "true", expect = ACCEPTABLE, desc = "The thread was woken, or did not sleep.")
    @Outcome(expect = FORBIDDEN, desc = "The thread slept until its time-out.")
    @State
    public static class SleepAgainstLocalWake {
        private final StressBarrier barrier = new StressBarrier();
        private final ScriptedStream stream = FakeLink.small().join();
        private final Sleeper sleeper = new Sleeper(POLLIN);

        @Actor
        public void sleeper(Z_Result result) {
            barrier.arrive();
            stream.arm(POLLIN, LinkStream.NO_BELL, true);
            sleeper.begin(stream);
            result.r1 =
                    sleeper.isWoken() || StressSleep.endsEarly(millis -> stream.fake.sleep(sleeper, stream, millis));
            sleeper.end();
        }

        @Actor
        public void waker() {
            barrier.arrive();
            sleeper.wake();
        }

        @Arbiter
        public void check(Z_Result result) {
            stream.fake.recycle();
        }
    }

    /**
     * The listener closes a stream, and the connector uses its number again as soon as it can. The listener's reactor runs at
     * once. The outcome is whether the number was free in time, and the word of the JOIN that the listener finds.
     */
    @JCStressTest
    @Outcome(
            id = {"true, 7", "false, 7"},
            expect = ACCEPTABLE,
            desc = "The new stream is accepted.")
    @Outcome(expect = FORBIDDEN, desc = "The join is lost, or the new stream shows something of the old one.")
    @State
    public static class ReuseAgainstClose {
        private static final int TRIES = 20;

        private final StressBarrier barrier = new StressBarrier();
        private final ScriptedStream stream = FakeLink.small().join();
        private final FakeLink listener = stream.fake;
        private final ControlFrame join = new ControlFrame();
        private LinkStream accepted;

        public ReuseAgainstClose() {
            stream.peer.pipe.tryWrite(BYTE, 0, 1);
            stream.peer.pipe.close();
            listener.pollAsReactor();
        }

        private boolean tryJoin() {
            LinkStream next = listener.peer().pipes.open();
            if (next != null) {
                next.sendControl(FrameType.JOIN, 7);
                listener.pollAsReactor();
                accept();
            }
            return next != null;
        }

        private synchronized void accept() {
            accepted = accepted == null ? listener.pipes.accept() : accepted;
        }

        @Actor
        public void listener() {
            barrier.arrive();
            stream.pipe.close();
            // A mark of the old stream makes the listener look while the connector may be clearing the slots.
            accept();
        }

        @Actor
        public void connector(ZI_Result result) {
            barrier.arrive();
            for (int i = 0; i < TRIES && !result.r1; i++) {
                result.r1 = tryJoin();
            }
        }

        @Arbiter
        public void check(ZI_Result result) {
            if (!result.r1) {
                tryJoin();
            }
            boolean isClean = accepted != null
                    && accepted.takeControl(join)
                    && !accepted.hasBytes()
                    && accepted.failure() == null;
            result.r2 = isClean ? (int) join.first() : -1;
            listener.recycle();
        }
    }
}
