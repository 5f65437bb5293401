package io.rdmasock.core.connection;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rdmasock.core.stress.StressBarrier;
import io.rdmasock.core.stress.StressConnection;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.IIZ_Result;

/**
 * A new link against a call that is about to enter the kernel. The outcome is the TCP offset in the first COUNT, the
 * bytes that the call sent before that frame, and whether the call would have stayed blocked.
 */
public final class SocketTakeoverStress {
    private SocketTakeoverStress() {}

    /** A write that comes too late for the kernel goes through the stream, which counts it. */
    @JCStressTest
    @Outcome(id = "5, 5, false", expect = ACCEPTABLE, desc = "The link waited until the bytes were counted.")
    @Outcome(id = "0, 0, false", expect = ACCEPTABLE, desc = "The write went through the stream.")
    @Outcome(expect = FORBIDDEN, desc = "COUNT is missing or names a wrong offset, or the call stays blocked.")
    @State
    public static class AgainstWrite {
        private final StressBarrier barrier = new StressBarrier();
        private final KernelWrite write = new KernelWrite();

        @Actor
        public void application() {
            barrier.arrive();
            try {
                write.end.connection.operations.write(write);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Actor
        public void reactor() {
            barrier.arrive();
            write.end.handOverLink();
        }

        @Arbiter
        public void check(IIZ_Result result) {
            write.report(result);
        }
    }

    /** A sendfile that comes too late for the kernel is not made. */
    @JCStressTest
    @Outcome(id = "5, 5, false", expect = ACCEPTABLE, desc = "The link waited until the bytes were counted.")
    @Outcome(id = "0, 0, false", expect = ACCEPTABLE, desc = "The file has to go through the stream.")
    @Outcome(expect = FORBIDDEN, desc = "COUNT is missing or names a wrong offset, or the call stays blocked.")
    @State
    public static class AgainstSendFile {
        private final StressBarrier barrier = new StressBarrier();
        private final KernelWrite write = new KernelWrite();

        @Actor
        public void application() {
            barrier.arrive();
            try {
                write.end.connection.operations.sendFile(write.remaining(), write::writePlain);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }

        @Actor
        public void reactor() {
            barrier.arrive();
            write.end.handOverLink();
        }

        @Arbiter
        public void check(IIZ_Result result) {
            write.report(result);
        }
    }

    /** Stands for the system call. Owned by the application's thread until the report. */
    private static final class KernelWrite implements WriteSource {
        private static final int BYTES = 5;
        private static final int SPINS_IN_KERNEL = 20;

        private final StressConnection end = StressConnection.onTcp();
        private int sentBeforeCount;
        private boolean spannedTakeover;

        @Override
        public long writePlain() {
            boolean wasBlocking = end.socket.isBlocking();
            for (int i = 0; i < SPINS_IN_KERNEL; i++) {
                Thread.onSpinWait();
            }
            spannedTakeover = wasBlocking && !end.socket.isBlocking();
            sentBeforeCount += end.link.countSent(FrameType.COUNT) == 0 ? BYTES : 0;
            return BYTES;
        }

        @Override
        public boolean mayWait() {
            return true;
        }

        @Override
        public long writePlain(int limit) {
            throw new UnsupportedOperationException("a write of one byte is never split");
        }

        @Override
        public long remaining() {
            return BYTES;
        }

        @Override
        public void moveTo(ByteBuffer target, int index, int length) {
            throw new IllegalStateException("the peer never answers, so no payload can take the link");
        }

        void report(IIZ_Result result) {
            result.r1 = end.link.firstCountedOffset();
            result.r2 = sentBeforeCount;
            result.r3 = spannedTakeover && !end.socket.wasInterrupted();
            end.recycle();
        }
    }
}
