package io.rdmasock.agent.netty;

import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static sun.nio.ch.RdmaSockNetty.PROCEED;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.connection.SocketOperations;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import sun.nio.ch.RdmaSockJdk;
import sun.nio.ch.RdmaSockRaw;

/**
 * Netty's calls that a link can't carry. Each moves the stream back to TCP for good, and reaches the kernel only when
 * the agent holds none of the stream's bytes. Safe for any thread.
 */
final class TcpOnlyCalls {
    /** A pipe that is writable takes this many bytes whole. */
    private static final int PIPE_BUF = 4096;

    private static final long PASSING_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(3);
    private static final long PASSING_PAUSE_NANOS = 100_000;

    private TcpOnlyCalls() {}

    static long spliceTo(DivertedSocket socket) throws IOException {
        return (socket.connection.operations.leaveToKernel(Reason.SPLICE) & POLLOUT) != 0 ? PROCEED : -EAGAIN;
    }

    /** Copies the bytes that the agent still has to read itself. */
    static long spliceFrom(DivertedSocket socket, int pipeNumber, long length) throws IOException {
        if ((socket.connection.operations.leaveToKernel(Reason.SPLICE) & POLLIN) != 0) {
            return PROCEED;
        }
        FileDescriptor pipe = RdmaSockJdk.descriptor(pipeNumber);
        if (!RdmaSockRaw.isWritable(pipe)) {
            return -EAGAIN;
        }
        ByteBuffer transit = RdmaSockJdk.borrowBuffer((int) Math.min(length, PIPE_BUF));
        try {
            int count = socket.read(transit, false);
            if (count > 0) {
                writeWhole(transit.flip(), pipe, socket);
            }
            return Results.ofStatus(count);
        } catch (IOException e) {
            return Results.ofFailure(e);
        } finally {
            RdmaSockJdk.returnBuffer(transit);
        }
    }

    private static void writeWhole(ByteBuffer bytes, FileDescriptor pipe, DivertedSocket source) throws IOException {
        try {
            RdmaSockJdk.write(pipe, bytes);
            if (bytes.hasRemaining()) {
                throw new IOException("rdma-sock: another writer filled the pipe during a splice");
            }
        } catch (IOException | RuntimeException | Error e) {
            // The bytes have left the stream, which must not go on without them.
            source.connection.fail(e);
            throw e;
        }
    }

    /** Waits for the move back, because Netty can't repeat this call: it takes "would block" for an error. */
    static long pass(DivertedSocket socket) throws IOException {
        SocketOperations operations = socket.connection.operations;
        long deadline = Clock.now() + PASSING_TIMEOUT_NANOS;
        while (operations.leaveToKernel(Reason.DESCRIPTOR_PASSED) != (POLLIN | POLLOUT)) {
            if ((socket.connection.flags() & POLLIN) != 0) {
                throw notPassed("the agent holds unread bytes of its connection; read them first");
            }
            if (Clock.now() >= deadline) {
                throw notPassed("its stream has not moved back to TCP within 3 s; try again");
            }
            LockSupport.parkNanos(PASSING_PAUSE_NANOS);
        }
        return PROCEED;
    }

    private static IOException notPassed(String cause) {
        return new IOException("rdma-sock: a descriptor was not passed on, because " + cause
                + ", or keep such connections on TCP with a via=tcp rule");
    }
}
