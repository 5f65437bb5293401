package io.rdmasock.core.link.shm;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.wire.FrameLayout;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicBoolean;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.ZZ_Result;

/**
 * A send against a receiver that arms the link and polls once more. The outcome is whether the receiver saw the frame,
 * and whether the sender signalled.
 */
@JCStressTest
@Outcome(
        id = {"true, false", "true, true"},
        expect = ACCEPTABLE,
        desc = "The receiver saw the frame.")
@Outcome(id = "false, true", expect = ACCEPTABLE, desc = "The receiver is woken.")
@Outcome(expect = FORBIDDEN, desc = "The receiver sleeps beside a frame.")
@State
public class ShmWakeupStress {
    /** Keeps a flag and a slot on different cache lines, as in a segment. */
    private static final int PART_BYTES = 128;

    private static final int PARTS = 4;
    private static final int SAMPLES_PER_BLOCK = 1024;

    /** Samples share blocks, since a direct buffer for each would cost far more than the test. Guarded by the class. */
    private static ByteBuffer block = ByteBuffer.allocateDirect(0);

    private final StressBarrier barrier = new StressBarrier();
    private final AtomicBoolean wasSignalled = new AtomicBoolean();
    private final WakeupFlags receiverFlags;
    private final ShmFrameQueue receiver;
    private final ShmFrameQueue sender;

    public ShmWakeupStress() {
        ByteBuffer receiverFlag = newPart();
        ByteBuffer receiverSlot = newPart();
        ByteBuffer senderFlag = newPart();
        ByteBuffer senderSlot = newPart();
        receiverFlags = new WakeupFlags(receiverFlag, senderFlag, () -> {});
        receiver = new ShmFrameQueue(LinkLayout.SHM, receiverSlot, senderSlot, receiverFlags);
        sender = new ShmFrameQueue(
                LinkLayout.SHM,
                senderSlot,
                receiverSlot,
                new WakeupFlags(senderFlag, receiverFlag, () -> wasSignalled.set(true)));
    }

    private static synchronized ByteBuffer newPart() {
        if (!block.hasRemaining()) {
            block = ByteBuffer.allocateDirect(SAMPLES_PER_BLOCK * PARTS * PART_BYTES);
        }
        int start = block.position();
        return block.position(start + PART_BYTES).slice(start, PART_BYTES);
    }

    @Actor
    public void sender() {
        barrier.arrive();
        sender.send(0, FrameLayout.BODY);
    }

    @Actor
    public void receiver(ZZ_Result result) {
        barrier.arrive();
        receiverFlags.arm();
        result.r1 = receiver.poll() != FrameQueue.NO_FRAME;
    }

    @Arbiter
    public void check(ZZ_Result result) {
        result.r2 = wasSignalled.get();
    }
}
