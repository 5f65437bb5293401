package io.rdmasock.core.connection;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.protocol.FastPath;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.Waitable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A TCP connection that a rule has selected. It owns the lock that guards the {@link StreamProtocol} and all other
 * parts of the connection, and no other class takes that lock.
 *
 * <p>There are two ways in. The fast path, in this class, serves most reads and writes on a link. Everything else is a
 * {@link Step} that goes through {@link #run}: the application's calls by {@link SocketOperations}, those of link
 * set-up by {@link LinkControl}, the reactor's by {@link BackgroundProgress}, and the close by
 * {@link ConnectionTeardown}.
 *
 * <p>Any unexpected throwable under the lock resets the connection. The handlers only write fields, because after a
 * stack overflow any call may throw again. The next step then does the reset before anything else.
 */
public final class Connection implements Waitable {
    public static final int SLOW_PATH = FastPath.SLOW_PATH;

    /** How soon a thread that polls the TCP socket is interrupted again. */
    private static final long INTERRUPT_RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final Step<Connection, Step.None> NOTHING = (self, none, unused) -> 0;
    private static final Step<Connection, Step.None> POLL_LINK = (self, none, unused) -> self.pollLink();

    public final SocketOperations operations;
    public final LinkControl linkControl;

    // The parts, all guarded by the lock.
    final Lifecycle lifecycle = new Lifecycle();
    final KernelTcp tcp;
    final StreamProtocol stream;
    final SocketTakeover takeover;
    final ConnectGate gate;
    final LinkAttachment attachment;
    final BackgroundProgress background;
    final Readiness readiness;
    final LingeringClose closing;
    final ConnectionMetrics metrics;
    final ConnectionTeardown teardown;

    final ReadCoalescer coalescer = new ReadCoalescer();

    /**
     * The unexpected throwable for which the connection is, or has to be, reset. A handler that may be out of stack
     * sets this instead of calling {@link #fail}. The next call, or the link monitor, then does the reset.
     */
    public volatile @Nullable Throwable failure;

    private final SpinParkLock lock = new SpinParkLock();
    private final ConnectionContext context;
    private final PlainSocket socket;
    private final ConnectionListener listener;
    private final boolean isRequired;

    public Connection(
            ConnectionContext context,
            PlainSocket socket,
            ConnectionAddresses addresses,
            boolean isRequired,
            ConnectionListener listener) {
        this.context = context;
        this.socket = socket;
        this.listener = listener;
        this.isRequired = isRequired;
        tcp = new KernelTcp(socket, addresses);
        stream = new StreamProtocol(tcp, context.environment(), context.config(), this::linkEnded);
        if (isRequired) {
            stream.awaitConnect();
        }
        takeover = new SocketTakeover(socket);
        gate = new ConnectGate(isRequired);
        metrics = new ConnectionMetrics(addresses, context.totals(), listener);
        attachment = new LinkAttachment(stream, takeover, gate, metrics, listener);
        background = new BackgroundProgress(this, tcp, context.reactor());
        readiness = new Readiness(stream, lifecycle, gate, attachment, background);
        closing = new LingeringClose(stream, tcp, background);

        teardown = new ConnectionTeardown(this, context.live(), listener);
        operations = new SocketOperations(this, socket, listener, context);
        linkControl = new LinkControl(this, addresses, listener);
    }

    /** To be called once the socket's calls come here. */
    public void start() {
        if (isRequired || !socket.canInterrupt()) {
            linkControl.takeOverSocket();
        }
        listener.started(this);
    }

    /** Whether the connect is to complete only with a link. */
    public boolean isRequired() {
        return isRequired;
    }

    /** Whether the application has closed. Needs no lock, and may be late to say so. */
    public boolean isClosed() {
        return lifecycle.isClosed();
    }

    /** Whether both directions use the TCP socket, or the agent's native code is not loaded. Needs no lock. */
    public boolean isPlainTcp() {
        return (readiness.flags() & ~StreamFlags.READY) == StreamFlags.PLAIN
                || !context.reactor().hasNatives();
    }

    /** If false, the fast path is not worth trying. Needs no lock, and may be out of date. */
    public boolean mayUseFastPath() {
        return readiness.fastPath() != null;
    }

    /** If false, the fast path is not worth trying for a write of this length. */
    public boolean mayUseFastPathFor(long length) {
        LinkStream path = readiness.fastPath();
        return path != null && length <= path.quickWriteBytes && length > 0;
    }

    private @Nullable LinkStream openFastPath() {
        return failure == null ? readiness.fastPath() : null;
    }

    /** Returns what {@link SocketOperations#read} would, or {@link #SLOW_PATH} if the caller has to use that. */
    public long readFast(ReadTarget into) {
        coalescer.beforeRead();
        lock.lock();
        try {
            LinkStream path = openFastPath();
            long result = path == null ? SLOW_PATH : FastPath.read(path, into);
            finishFastRead(path, result);
            return result;
        } catch (Throwable error) {
            failure = error;
            lock.held = 0;
            return SLOW_PATH;
        }
    }

    /** Does the same for a buffer that has room, and whose memory can't go away. */
    public long readFast(ByteBuffer into) {
        coalescer.beforeRead();
        lock.lock();
        try {
            LinkStream path = openFastPath();
            long result = path == null ? SLOW_PATH : FastPath.read(path, into);
            finishFastRead(path, result);
            return result;
        } catch (Throwable error) {
            failure = error;
            lock.held = 0;
            return SLOW_PATH;
        }
    }

    private void finishFastRead(@Nullable LinkStream path, long result) {
        if (path != null && !readiness.publishReadable(path) && result > 0) {
            coalescer.emptied();
        }
        lock.unlock();
    }

    /** Takes all of a small write, or returns {@link #SLOW_PATH} and leaves it to {@link SocketOperations#write}. */
    public long writeFast(WriteSource from) {
        lock.lock();
        try {
            LinkStream path = openFastPath();
            int length = (int) from.remaining();
            boolean wrote = path != null && length <= path.quickWriteBytes && path.tryWrite(from, length);
            finishFastWrite();
            return wrote ? length : SLOW_PATH;
        } catch (Throwable error) {
            failure = error;
            lock.held = 0;
            return SLOW_PATH;
        }
    }

    /**
     * Tries the fast path for a caller that does not hold the JDK's {@code writeLock}, and returns whether it wrote. It
     * is enough that nobody holds that lock: whoever takes it from now on needs the connection's lock too before
     * writing.
     */
    public boolean writeAtOnce(ReentrantLock writeLock, byte[] bytes, int offset, int length) {
        lock.lock();
        try {
            LinkStream path = openFastPathFor(writeLock, length);
            boolean wrote = path != null && path.tryWrite(bytes, offset, length);
            finishFastWrite();
            return wrote;
        } catch (Throwable error) {
            failure = error;
            lock.held = 0;
            return false;
        }
    }

    public boolean writeAtOnce(ReentrantLock writeLock, ByteBuffer buffer) {
        lock.lock();
        try {
            int position = buffer.position();
            int length = buffer.limit() - position;
            LinkStream path = openFastPathFor(writeLock, length);
            boolean wrote = path != null && path.tryWrite(buffer, position, length);
            if (wrote) {
                buffer.position(position + length);
            }
            finishFastWrite();
            return wrote;
        } catch (Throwable error) {
            failure = error;
            lock.held = 0;
            return false;
        }
    }

    private @Nullable LinkStream openFastPathFor(ReentrantLock writeLock, int length) {
        LinkStream path = openFastPath();
        return path != null && length > 0 && length <= path.quickWriteBytes && !writeLock.isLocked() ? path : null;
    }

    private void finishFastWrite() {
        coalescer.wrote();
        lock.unlock();
    }

    @Override
    public int flags() {
        return readiness.flags();
    }

    @Override
    public @Nullable LinkStream link() {
        return attachment.link();
    }

    @Override
    public int pollReady(int events) {
        int flags = readiness.flags();
        // A hang-up comes by TCP, so it is no reason to look at the link.
        int missing = events & ~flags & StreamFlags.READY;
        LinkStream quick = readiness.fastPath();
        if (missing == StreamFlags.READABLE && quick != null && quick.hasBytes()) {
            return (flags & events) | missing;
        }
        LinkStream link = quick != null ? quick : attachment.link();
        // Bytes that have come since the look above are found by the next poll.
        boolean expectsTcp = (flags & StreamFlags.EXPECTS_TCP) != 0;
        if (missing != 0 && link != null && (expectsTcp || link.mayHaveNews(quick != null ? 0 : missing))) {
            update(POLL_LINK, this, Step.None.NONE, 0);
        }
        return readiness.flags() & events;
    }

    /**
     * The slow path. It takes the lock, runs the step, and publishes what has changed.
     *
     * <p>If anything but the step's own IOException is thrown, the connection is reset and the step runs once more. It
     * then finds the connection reset, and answers accordingly without touching the stream.
     */
    @NotInlined
    @SuppressWarnings("ReferenceEquality")
    <T, A> long run(Step<T, A> step, T target, A argument, long number) throws IOException {
        while (true) {
            long result = 0;
            IOException expected = null;
            lock.lock();
            Throwable earlier = failure;
            try {
                if (earlier != null) {
                    teardown.reset(earlier);
                }
                try {
                    result = step.run(target, argument, number);
                } catch (IOException e) {
                    expected = e;
                }
                // With thousands of connections, the stream's state would be cache misses for each sleep.
                if (target != readiness || !readiness.isQuick()) {
                    publishState();
                }
                lock.unlock();
            } catch (Throwable error) {
                failure = earlier == null ? error : earlier;
                lock.held = 0;
                if (earlier == null) {
                    continue;
                }
                throw error;
            }
            if (expected != null) {
                throw expected;
            }
            return result;
        }
    }

    /** Runs a step that throws no IOException. */
    <T, A> long update(Step<T, A> step, T target, A argument, long number) {
        try {
            return run(step, target, argument, number);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public <A> long update(Step<State, A> step, A argument, long number) {
        return update(step, readiness, argument, number);
    }

    private void publishState() {
        readiness.publish();
        if (lifecycle.hasStream()) {
            metrics.follow(stream);
            background.serveBy(Math.min(stream.deadline(), Math.min(gate.deadline(), closing.deadline())));
            if (lifecycle.isOpen() && takeover.interruptPollsFor(readiness.flags() & StreamFlags.READY)) {
                background.serveBy(Clock.now() + INTERRUPT_RETRY_NANOS);
            }
        }
    }

    /** Resets the connection for an error outside the lock that may have left the application with a wrong count. */
    public void fail(Throwable error) {
        if (failure == null) {
            failure = error;
        }
        update(NOTHING, this, Step.None.NONE, 0);
    }

    private void linkEnded(LinkStream link, FallbackCause why, boolean proven) {
        readiness.stopWatchingLink();
        metrics.linkEnded(why, proven ? link.traffic() : null);
        attachment.release(why);
    }

    private long pollLink() {
        if (lifecycle.hasStream()) {
            stream.poll();
        }
        return 0;
    }

    /** The first part of {@link #close}: under SO_LINGER, it waits for the peer's application to read. */
    public void lingerOnLink() {
        teardown.lingerOnLink();
    }

    /**
     * To be called before the JDK closes or replaces the descriptor. Later calls do nothing. If this throws, the agent
     * may still use the descriptor.
     */
    public void close() {
        teardown.close();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other;
    }

    /** An object's first identity hash is a call into the JVM, which a connection of one request would notice. */
    @Override
    public int hashCode() {
        return socket.fd();
    }
}
