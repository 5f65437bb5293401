package io.rdmasock.agent.netty;

import static io.rdmasock.bindings.libc.LibcConstants.EAGAIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static sun.nio.ch.RdmaSockNetty.PROCEED;

import io.rdmasock.agent.epoll.EpollSets;
import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Reason;
import java.io.FileDescriptor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import sun.nio.ch.RdmaSockJdk;
import sun.nio.ch.RdmaSockRaw;

/**
 * Netty's calls that a link can't carry. Each moves the stream back to TCP for good, and reaches the kernel only when
 * the agent holds none of the stream's bytes. Safe for any thread.
 */
final class TcpOnlyCalls {
    /** A pipe that is writable takes this many bytes whole. */
    private static final int PIPE_BUF = 4096;

    private static final long PASSING_TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final EpollSets epollSets;

    /** When each socket that waits to be passed on is given up. Guarded by itself. */
    private final Map<DivertedSocket, Long> passingDeadlines = new WeakHashMap<>();

    TcpOnlyCalls(EpollSets epollSets) {
        this.epollSets = epollSets;
    }

    static long spliceTo(DivertedSocket socket) throws IOException {
        return (socket.connection.operations.leaveToKernel(Reason.SPLICE) & POLLOUT) != 0 ? PROCEED : -EAGAIN;
    }

    /** Copies the bytes that the agent still has to read itself. */
    static long spliceFrom(DivertedSocket socket, int pipeNumber, long length) throws IOException {
        if ((socket.connection.operations.leaveToKernel(Reason.SPLICE) & POLLIN) != 0) {
            return PROCEED;
        }
        FileDescriptor pipe = RdmaSockRaw.descriptor(pipeNumber);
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

    /** @param carrier the Unix-domain socket on which the descriptor is sent */
    long pass(DivertedSocket socket, int carrier) throws IOException {
        if (socket.connection.operations.leaveToKernel(Reason.DESCRIPTOR_PASSED) == (POLLIN | POLLOUT)) {
            return PROCEED;
        }
        if (isOverdue(socket)) {
            throw new IOException("rdma-sock: the descriptor was not passed on, because the agent still holds "
                    + socket.connection.operations.available()
                    + " unread bytes of its connection, or the peer has not moved back to TCP;"
                    + " read them first, or keep the connection on TCP with a via=tcp rule");
        }
        // The carrier never stops being writable, so an edge-triggered Netty would not try again.
        epollSets.rearm(carrier);
        return -EAGAIN;
    }

    private boolean isOverdue(DivertedSocket socket) {
        long now = Clock.now();
        synchronized (passingDeadlines) {
            Long deadline = passingDeadlines.putIfAbsent(socket, now + PASSING_TIMEOUT_NANOS);
            return deadline != null && now >= deadline && passingDeadlines.remove(socket, deadline);
        }
    }
}
