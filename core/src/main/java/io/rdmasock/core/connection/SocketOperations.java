package io.rdmasock.core.connection;

import io.rdmasock.bindings.libc.Pause;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.AdaptiveSpin;
import io.rdmasock.core.wait.BlockingWaiter;
import io.rdmasock.core.wait.SpinRoom;
import java.io.IOException;
import java.net.ConnectException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The application's calls on a connection, other than those that take the fast path. Each public method runs a step
 * under the connection's lock. Once the socket is taken over (see {@link SocketTakeover}), reads and writes on TCP
 * happen under that lock too, so that the stream's counts are always exact.
 *
 * <p>Reads and writes return a count, or the JDK's -1 for the end of the stream, -2 for "would block" and -3 for
 * "interrupted". The JDK lets one thread at a time read, and one write.
 */
public final class SocketOperations {
    /** From {@link #sendFile}: the file has to go through {@link #write}. */
    public static final long NOT_PLAIN = KernelCalls.NOT_MADE;

    private static final int END_OF_STREAM = -1;

    // A write that is held for a move doubles its pauses, so that hundreds of them leave the CPU to that move.
    private static final long MIN_HOLD_PAUSE_NANOS = 50_000;
    private static final long MAX_HOLD_PAUSE_NANOS = 20_000_000;

    private static final Step<SocketOperations, ReadTarget> READ = (self, into, unused) -> self.readStream(into);
    private static final Step<SocketOperations, WriteSource> WRITE = (self, from, unused) -> self.writeStream(from);
    private static final Step<SocketOperations, CachedFile> WRITE_FILE = (self, file, unused) -> self.writeFile(file);
    private static final Step<SocketOperations, Boolean> END_ZERO_COPY =
            (self, isUrgent, unused) -> !self.connection.hasStream() || self.stream.endZeroCopy(isUrgent) ? 1 : 0;
    private static final Step<SocketOperations, Step.None> AVAILABLE = (self, none, unused) -> self.countAvailable();
    private static final Step<SocketOperations, Boolean> SET_BLOCKING =
            (self, blocking, unused) -> self.setBlocking(blocking);
    private static final Step<SocketOperations, Boolean> SHUT_DOWN = (self, input, unused) -> self.shutDown(input);
    private static final Step<SocketOperations, Reason> LEAVE_TO_KERNEL =
            (self, reason, unused) -> self.leaveStreamToKernel(reason);
    private static final Step<SocketOperations, Step.None> CONNECT_IS_OVER =
            (self, none, unused) -> self.connectIsOver() ? 1 : 0;
    private static final Step<SocketOperations, Step.None> BEGIN_CONNECT_SLEEP =
            (self, none, unused) -> self.beginConnectSleep();

    private final Connection connection;
    private final PlainSocket socket;
    private final ConnectionListener listener;
    private final KernelCalls kernelCalls;
    private final SpinRoom spins;
    private final long zeroCopyBytes;

    // Guarded by the connection's lock.

    private final StreamProtocol stream;
    private boolean inputShut;

    // Set under the lock before the first link.
    private volatile @Nullable BlockingWaiter reader;
    private volatile @Nullable BlockingWaiter writer;

    /** One of the JDK's calls on the TCP socket, which returns a count or a negative status. */
    public interface KernelCall {
        long make() throws IOException;
    }

    SocketOperations(
            Connection connection, PlainSocket socket, ConnectionListener listener, ConnectionContext context) {
        this.connection = connection;
        this.socket = socket;
        this.listener = listener;
        spins = context.spins();
        zeroCopyBytes = context.config().zeroCopyBytes();
        stream = connection.stream;
        kernelCalls = new KernelCalls(connection, socket, listener);
    }

    public long read(ReadTarget into) throws IOException {
        Connection.HELD_WRITES.flush();
        long result = kernelCalls.read(into);
        return result == KernelCalls.NOT_MADE ? connection.run(READ, this, into, 0) : result;
    }

    @NotInlined
    private long readStream(ReadTarget into) throws IOException {
        if (!beginStreamCall()) {
            return StreamProtocol.WOULD_BLOCK;
        }
        long result = stream.read(into);
        if (result == StreamProtocol.PLAIN) {
            result = stream.readPlain(reportCarried(into.readPlain()));
        } else if (result > 0) {
            connection.readFromAgent();
        }
        if (result == StreamProtocol.FAILED) {
            throw socket.failure(stream.error(), true);
        }
        return result == StreamProtocol.WOULD_BLOCK && inputShut ? END_OF_STREAM : result;
    }

    public long write(WriteSource from) throws IOException {
        if (from.mayWait()) {
            spins.warmUp.beforeWait();
        }
        long result = kernelCalls.write(from);
        if (result == KernelCalls.NOT_MADE) {
            long pause = MIN_HOLD_PAUSE_NANOS;
            while ((result = connection.run(WRITE, this, from, 0)) == StreamProtocol.HELD) {
                LockSupport.parkNanos(pause);
                pause = Math.min(2 * pause, MAX_HOLD_PAUSE_NANOS);
            }
        }
        return result;
    }

    @NotInlined
    private long writeStream(WriteSource from) throws IOException {
        if (!beginStreamCall()) {
            return StreamProtocol.WOULD_BLOCK;
        }
        connection.coalescer.wrote();
        long result = stream.write(from, from.mayWait());
        if (result == StreamProtocol.PLAIN) {
            result = writePlain(from);
        }
        if (result == StreamProtocol.FAILED) {
            throw socket.failure(stream.error(), false);
        }
        return result;
    }

    /** A write that crosses a move's offset is made in two parts. The application must not see it fall short. */
    private long writePlain(WriteSource from) throws IOException {
        long total = 0;
        long result = StreamProtocol.PLAIN;
        while (result == StreamProtocol.PLAIN) {
            long room = stream.plainRoom();
            boolean crosses = room < from.remaining();
            result = reportCarried(crosses ? from.writePlain((int) room) : from.writePlain());
            stream.wrotePlain(Math.max(result, 0));
            if (crosses && result > 0) {
                total += result;
                result = stream.write(from, false);
            }
        }
        return total > 0 && result != StreamProtocol.FAILED ? total + Math.max(result, 0) : result;
    }

    /** Whether a blocking write of a direct buffer of this length may go without a copy. */
    public boolean allowsZeroCopy(long length) {
        return length >= zeroCopyBytes;
    }

    /** See {@link StreamProtocol#endZeroCopy}. */
    public boolean endZeroCopy(boolean isUrgent) {
        return connection.update(END_ZERO_COPY, this, isUrgent, 0) != 0;
    }

    /** Returns a count, "would block", or 0 if the file's next bytes have to go through {@link #write}. */
    public long writeFromFile(CachedFile file) throws IOException {
        return connection.run(WRITE_FILE, this, file, 0);
    }

    @NotInlined
    private long writeFile(CachedFile file) throws IOException {
        connection.coalescer.wrote();
        return beginStreamCall() ? stream.write(file) : 0;
    }

    /** Returns false if the socket is closed or not connected yet, which the JDK then reports in its own way. */
    private boolean beginStreamCall() throws IOException {
        connection.throwIfReset();

        return connection.isOpen() && connection.gate.isOpen();
    }

    private long reportCarried(long plainResult) {
        if (plainResult > 0) {
            listener.carried(plainResult);
        }
        return plainResult;
    }

    /** Returns what {@code sendfile} did, or {@link #NOT_PLAIN}. */
    public long sendFile(long length, KernelCall sendfile) throws IOException {
        return kernelCalls.sendFile(length, sendfile);
    }

    /** For a caller that makes sendfile itself. If this returns true, it does so and calls {@link #endSendFile}. */
    public boolean beginSendFile(long length) throws IOException {
        return kernelCalls.beginSendFile(length);
    }

    public void endSendFile(long sent) throws IOException {
        kernelCalls.endSendFile(sent);
    }

    /**
     * Moves to TCP for good, because the application wants to make calls that bypass the agent.
     *
     * @return POLLIN and POLLOUT, for the directions in which it may make them now
     */
    public int leaveToKernel(Reason reason) throws IOException {
        return (int) connection.run(LEAVE_TO_KERNEL, this, reason, 0);
    }

    private long leaveStreamToKernel(Reason reason) throws IOException {
        if (!beginStreamCall()) {
            return 0;
        }
        if (stream.barred() != reason) {
            connection.metrics.note(FallbackCause.of(reason));
            stream.resumeForKernelCalls(reason);
        }
        if (connection.takeover.isTakenOver()) {
            stream.poll();
        }
        return stream.directionsLeftToKernel();
    }

    /** Is sure to be up to date only after a call that the takeover interrupted. */
    public boolean isTakenOver() {
        return connection.takeover.isTakenOver();
    }

    /** Moves to TCP for good, and sends the urgent byte once all earlier bytes are there. */
    public long sendUrgent(KernelCall urgent) throws IOException {
        return connection.run((self, call, unused) -> self.sendUrgentByte(call), this, urgent, 0);
    }

    private long sendUrgentByte(KernelCall urgent) throws IOException {
        if (!beginStreamCall()) {
            return StreamProtocol.WOULD_BLOCK;
        }
        // This call holds the lock, so it must not block.
        connection.takeover.takeOver();
        connection.metrics.note(FallbackCause.of(Reason.URGENT_DATA));
        stream.resumeForKernelCalls(Reason.URGENT_DATA);
        int errno = stream.takeError();
        if (errno != 0) {
            throw socket.failure(errno, false);
        }
        return (stream.flags() & StreamFlags.PLAIN_WRITE) == 0 ? StreamProtocol.WOULD_BLOCK : urgent.make();
    }

    void prepareWaiters() {
        if (writer == null) {
            reader = new BlockingWaiter(connection, StreamFlags.READABLE, new AdaptiveSpin(spins));
            writer = new BlockingWaiter(connection, StreamFlags.WRITABLE, new AdaptiveSpin(spins));
        }
    }

    /** Waits until a read or a write may get further. It can return early. A negative time-out means none. */
    public void await(int pollEvent, long timeoutMillis) throws IOException {
        int flags = connection.flags();
        if (flags == Connection.CONNECT_PENDING) {
            sleepWhileConnectIsPending(timeoutMillis);
        } else if ((flags & pollEvent) == 0) {
            spins.warmUp.beforeWait();
            BlockingWaiter waiter = pollEvent == StreamFlags.READABLE ? reader : writer;
            long leftMillis = waiter == null ? timeoutMillis : waiter.spin(timeoutMillis);
            if (leftMillis != 0 && !kernelCalls.poll(pollEvent, leftMillis) && waiter != null) {
                waiter.sleep(leftMillis);
            }
        }
    }

    /** For any thread that the JDK is about to park. Returns whether it should try its read or write again instead. */
    public boolean spinBeforePark(int pollEvent, long timeoutMillis) {
        BlockingWaiter waiter = pollEvent == StreamFlags.READABLE ? reader : writer;
        return waiter != null && Pause.isOnVirtualThread() && waiter.spinBeforePark(timeoutMillis);
    }

    /** Parks, which needs no native code: the connect may be waiting to learn whether there is any. */
    private void sleepWhileConnectIsPending(long timeoutMillis) {
        long start = Clock.now();
        long timeoutNanos = timeoutMillis < 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
        boolean wasInterrupted = false;
        for (long nanos = 1; nanos > 0; ) {
            // A Socket's connect sleeps through an interrupt. A channel is closed by one, and that ends the sleep.
            wasInterrupted |= Thread.interrupted();
            long gateNanos = connection.update(BEGIN_CONNECT_SLEEP, this, Step.None.NONE, 0);
            nanos = Math.min(gateNanos, timeoutNanos - (Clock.now() - start));
            LockSupport.parkNanos(nanos);
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** TCP has connected. Returns how many nanoseconds the thread may sleep. */
    private long beginConnectSleep() {
        if (!connection.isOpen() || !connection.gate.isPending()) {
            return 0;
        }
        connection.gate.tcpConnected();
        connection.gate.addSleeper();
        return connection.gate.deadline() - Clock.now();
    }

    public int available() throws IOException {
        StackRoom.require();
        Connection.HELD_WRITES.flush();
        return (int) connection.run(AVAILABLE, this, Step.None.NONE, 0);
    }

    private long countAvailable() throws IOException {
        if (!connection.isOpen()) {
            return 0;
        }
        long held = stream.available();
        return Math.min(Integer.MAX_VALUE, held + (stream.readsFromTcp() ? socket.available() : 0));
    }

    /** A socket that was taken over stays non-blocking, and the JDK's loops do the blocking. */
    public void configureBlocking(boolean blocking) throws IOException {
        StackRoom.require();
        connection.run(SET_BLOCKING, this, blocking, 0);
    }

    private long setBlocking(boolean blocking) throws IOException {
        if (!connection.takeover.isTakenOver()) {
            socket.configureBlocking(blocking);
        }
        return 0;
    }

    public void shutdownInput() throws IOException {
        connection.run(SHUT_DOWN, this, true, 0);
    }

    public void shutdownOutput() throws IOException {
        connection.run(SHUT_DOWN, this, false, 0);
    }

    /** After a reset this does nothing, so that no FIN can follow a stream that is not whole. */
    private long shutDown(boolean input) throws IOException {
        inputShut |= input;
        if (!connection.isOpen()) {
            return 0;
        }
        boolean isPlain = connection.isStreamPlain();
        if (input && isPlain) {
            stream.inputWasShut();
            socket.shutdownInput();
        } else if (input) {
            stream.shutdownInput();
        } else if (isPlain) {
            stream.outputWasShut();
            socket.shutdownOutput();
        } else {
            stream.shutdownOutput();
        }
        return 0;
    }

    /**
     * To be called once TCP has connected. Returns whether the application may see its connect complete, and throws if
     * it needed a link and can't have one.
     */
    public boolean mayFinishConnect() throws IOException {
        StackRoom.require();
        boolean isOver = connection.run(CONNECT_IS_OVER, this, Step.None.NONE, 0) != 0;
        if (isOver) {
            throwIfConnectFailed();
        }
        return isOver;
    }

    /** Throws if the connect needed a link and can't have one. */
    public void throwIfConnectFailed() throws ConnectException {
        // The gate no longer changes once the connect is over.
        FallbackCause failure = connection.linkControl.isConnectPending() ? null : connection.gate.failure();
        if (failure != null) {
            throw new ConnectException("rdma-sock: no link to " + connection.metrics.serverText()
                    + ", and its rule has mode=require: " + failure.describe());
        }
    }

    /** The connecting thread enforces the gate's time-out itself, so it does not depend on the reactor. */
    private boolean connectIsOver() {
        connection.gate.tcpConnected();
        connection.gate.failIfOverdue(Clock.now());
        if (connection.gate.isOpen() && connection.hasStream()) {
            stream.connectWasSeen();
            listener.carried(0);
        }
        return !connection.gate.isPending();
    }
}
