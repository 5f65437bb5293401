package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.NotInlined;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.protocol.FastPath;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.HeldWrites;
import io.rdmasock.core.wait.Interest;
import io.rdmasock.core.wait.InterestSet;
import io.rdmasock.core.wait.Waitable;
import io.rdmasock.core.wire.FrameType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A TCP connection that a rule has selected: its lock, what the application can do with it, its link, and its end. The
 * lock guards the {@link StreamProtocol} and all other parts, and no other class takes it. All that a read or a write on
 * a link needs of the connection lies in this one object.
 *
 * <p>There are two ways in. The fast path serves most reads and writes on a link. Everything else is a {@link Step}
 * that goes through {@link #run}: the application's calls by {@link SocketOperations}, and those of link set-up by
 * {@link LinkControl}.
 *
 * <p>Any unexpected throwable under the lock resets the connection. The handlers only write fields, because after a
 * stack overflow any call may throw again. The next step then does the reset before anything else.
 */
public final class Connection extends SpinParkLock implements Waitable {
    public static final int SLOW_PATH = FastPath.SLOW_PATH;

    /** The only flag while a required connect waits for its link. */
    static final int CONNECT_PENDING = 1 << 30;

    /** How soon to look again at what no event reports. */
    private static final long RECHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private static final AtomicIntegerFieldUpdater<Connection> FLAGS =
            AtomicIntegerFieldUpdater.newUpdater(Connection.class, "flags");

    /** A constant, so that its class is initialised with this one and not during a close with a full heap. */
    private static final Step.None NONE = Step.None.NONE;

    static final HeldWrites HELD_WRITES = HeldWrites.OF_PROCESS;

    private static final Step<Connection, Step.None> NOTHING = (self, none, unused) -> 0;
    private static final Step<Connection, Step.None> POLL_LINK = (self, none, unused) -> self.pollLink();
    private static final Step<Connection, Step.None> SERVE = (self, none, unused) -> self.serve();
    private static final Step<Connection, Step.None> ON_TIMER = (self, none, unused) -> self.onTimer();
    private static final Step<Connection, Step.None> ON_LINK_NEWS = (self, none, unused) -> self.onLinkNews();

    // These return 1 while the closing thread has to wait.
    private static final Step<Connection, Step.None> LINGER_ON_LINK =
            (self, none, unused) -> self.isOpen() && self.closing.waitsForReader() ? 1 : 0;
    private static final Step<Connection, Step.None> CLOSE = (self, none, unused) -> self.closeStream() ? 1 : 0;

    private enum Phase {
        OPEN,
        /** The application has closed. The agent may still be delivering the last bytes. */
        CLOSED,
        /** The agent is done with the socket. */
        RELEASED
    }

    public final SocketOperations operations;
    public final LinkControl linkControl;

    /**
     * The unexpected throwable for which the connection is, or has to be, reset. A handler that may be out of stack
     * sets this instead of calling {@link #fail}. The next call, or the link monitor, then does the reset.
     */
    public volatile @Nullable Throwable failure;

    private final ConnectionContext context;
    private final PlainSocket socket;
    private final ConnectionListener listener;
    private final boolean isRequired;

    // All that follows is guarded by the lock. None of the parts knows the connection.
    final KernelTcp tcp;
    final StreamProtocol stream;
    final SocketTakeover takeover;
    final ConnectGate gate;
    final LingeringClose closing;
    final ConnectionMetrics metrics;
    final ReadCoalescer coalescer = new ReadCoalescer();
    private final InterestSet interests = new InterestSet();
    private final Waitable.State waiting = new Waiting();

    // Also read without the lock, as hints.
    private Phase phase = Phase.OPEN;
    private @Nullable Throwable resetBy;
    private @Nullable LinkStream fastPath;

    private boolean isResetComplete;

    /** The {@link StreamFlags} that the application sees, with or without the lock. */
    private volatile int flags;

    /** The stream's own flags when they were last published. */
    private int streamFlags = StreamFlags.PLAIN;

    /** Makes the next {@link #publishFlags} do all its work, even if no flag has changed. */
    private boolean isStale;

    /** A link is taken first, and attached to the stream once no call of the application's is in the kernel. */
    private @Nullable LinkHandover taken;

    /** Also read without the lock. */
    private volatile @Nullable LinkStream attached;

    /** Made when first needed, which for most short connections is never. */
    private @Nullable ReactorWatch watch;

    /** Until this time, or until a thread sleeps, the application's calls look at TCP in the reactor's place. */
    private long unwatchedUntil;

    /** What the reactor is to run when TCP's own connect is over. */
    private @Nullable Timer afterTcpConnect;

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
        closing = new LingeringClose(stream, tcp);
        flags = isRequired ? CONNECT_PENDING : streamFlags;
        operations = new SocketOperations(this, socket, listener, context);
        linkControl = new LinkControl(this, addresses, listener);
    }

    /** To be called once the socket's calls come here. */
    public void start() {
        if (isRequired) {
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
        return phase != Phase.OPEN;
    }

    /** Whether the application can use the stream. */
    boolean isOpen() {
        return phase == Phase.OPEN && resetBy == null;
    }

    /** Whether the stream may be called. After a reset its state can't be trusted. */
    boolean hasStream() {
        return phase != Phase.RELEASED && resetBy == null;
    }

    void throwIfReset() throws IOException {
        if (resetBy != null) {
            throw new IOException("Connection reset by rdma-sock after an internal error: " + resetBy, resetBy);
        }
    }

    /** Whether both directions use the TCP socket, or the agent's native code is not loaded. Needs no lock. */
    public boolean isPlainTcp() {
        return (flags & ~StreamFlags.READY) == StreamFlags.PLAIN
                || !context.reactor().hasNatives();
    }

    /** Whether the stream is nothing but TCP. The agent's native code may not be loaded then. */
    boolean isStreamPlain() {
        return streamFlags == StreamFlags.PLAIN;
    }

    // The fast path.

    /** If false, the fast path is not worth trying. Needs no lock, and may be out of date. */
    public boolean mayUseFastPath() {
        return fastPath != null;
    }

    /** If false, the fast path is not worth trying for a write of this length. */
    public boolean mayUseFastPathFor(long length) {
        return isQuickWrite(fastPath, length);
    }

    private static boolean isQuickWrite(@Nullable LinkStream path, long length) {
        return path != null && length > 0 && length <= path.quickWriteBytes;
    }

    /** Returns what {@link SocketOperations#read} would, or {@link #SLOW_PATH} if the caller has to use that. */
    public long readFast(ReadTarget into) {
        return readFast(into, null);
    }

    /** Does the same for a buffer that has room, and whose memory can't go away. */
    public long readFast(ByteBuffer into) {
        return readFast(null, into);
    }

    /** Not one Object and a cast: casts of one class to several interfaces fight over a word that all cores share. */
    @NotInlined
    private long readFast(@Nullable ReadTarget target, @Nullable ByteBuffer buffer) {
        HELD_WRITES.flush();
        coalescer.beforeRead();
        lock();
        try {
            LinkStream path = failure == null ? fastPath : null;
            long result = SLOW_PATH;
            if (path != null) {
                result = buffer != null ? FastPath.read(path, buffer) : FastPath.read(path, requireNonNull(target));
                if (!publishReadable(path) && result > 0 && path.sharesMemory) {
                    coalescer.emptied();
                }
            }
            unlock();
            return result;
        } catch (Throwable error) {
            failure = error;
            held = 0;
            return SLOW_PATH;
        }
    }

    /** Takes all of a small write, or returns {@link #SLOW_PATH} and leaves it to {@link SocketOperations#write}. */
    public long writeFast(WriteSource from) {
        int length = (int) from.remaining();
        return writeFast(null, from, null, null, 0, length) ? length : SLOW_PATH;
    }

    /**
     * Tries the fast path for a caller that does not hold the JDK's {@code writeLock}, and returns whether it wrote. It
     * is enough that nobody holds that lock: whoever takes it from now on needs the connection's lock too before
     * writing.
     */
    @NotInlined
    public boolean writeAtOnce(ReentrantLock writeLock, byte[] bytes, int offset, int length) {
        return writeFast(writeLock, null, bytes, null, offset, length);
    }

    @NotInlined
    public boolean writeAtOnce(ReentrantLock writeLock, ByteBuffer buffer) {
        int position = buffer.position();
        return writeFast(writeLock, null, null, buffer, position, buffer.limit() - position);
    }

    /** Writes from the one of the three that is not null. */
    private boolean writeFast(
            @Nullable ReentrantLock writeLock,
            @Nullable WriteSource source,
            byte @Nullable [] bytes,
            @Nullable ByteBuffer buffer,
            int offset,
            int length) {
        lock();
        try {
            LinkStream path = failure == null ? fastPath : null;
            boolean wrote;
            if (path == null || !isQuickWrite(path, length) || (writeLock != null && writeLock.isLocked())) {
                wrote = false;
            } else if (bytes != null) {
                wrote = path.tryWrite(bytes, offset, length);
            } else if (buffer != null) {
                wrote = path.tryWrite(buffer, offset, length);
                buffer.position(wrote ? offset + length : offset);
            } else {
                wrote = path.tryWrite(requireNonNull(source), length);
            }
            coalescer.wrote();
            unlock();
            return wrote;
        } catch (Throwable error) {
            failure = error;
            held = 0;
            return false;
        }
    }

    // The slow path.

    /**
     * Takes the lock, runs the step, and publishes what has changed.
     *
     * <p>If anything but the step's own IOException is thrown, the connection is reset and the step runs once more. It
     * then finds the connection reset, and answers accordingly without touching the stream.
     *
     * @param onlyWaits whether the step changes the stream only through {@link Waitable.State}
     */
    @NotInlined
    private <T, A> long run(Step<T, A> step, T target, A argument, long number, boolean onlyWaits) throws IOException {
        while (true) {
            long result = 0;
            IOException expected = null;
            lock();
            Throwable earlier = failure;
            try {
                if (earlier != null) {
                    reset(earlier);
                }
                try {
                    result = step.run(target, argument, number);
                } catch (IOException e) {
                    expected = e;
                }
                // With thousands of connections, the stream's state would be cache misses for each sleep.
                if (!onlyWaits || !isQuick()) {
                    publishState();
                }
                unlock();
            } catch (Throwable error) {
                failure = earlier == null ? error : earlier;
                held = 0;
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

    <T, A> long run(Step<T, A> step, T target, A argument, long number) throws IOException {
        return run(step, target, argument, number, false);
    }

    /** Runs a step that throws no IOException. */
    <T, A> long update(Step<T, A> step, T target, A argument, long number) {
        return update(step, target, argument, number, false);
    }

    @Override
    public <A> long update(Step<State, A> step, A argument, long number) {
        return update(step, waiting, argument, number, true);
    }

    private long update(Step<Connection, Step.None> step) {
        return update(step, this, NONE, 0, false);
    }

    private <T, A> long update(Step<T, A> step, T target, A argument, long number, boolean onlyWaits) {
        try {
            return run(step, target, argument, number, onlyWaits);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @NotInlined
    private void publishState() {
        publishFlags();
        if (hasStream()) {
            metrics.follow(stream);
            serveBy(Math.min(stream.deadline(), Math.min(gate.deadline(), closing.deadline())));
            if (isOpen() && takeover.interruptPollsFor(flags & StreamFlags.READY)) {
                serveBy(Clock.now() + RECHECK_NANOS);
            }
        }
    }

    // What the application can do, and who waits for that.

    @Override
    public int flags() {
        return flags;
    }

    @Override
    public @Nullable LinkStream link() {
        return attached;
    }

    @Override
    public int pollReady(int events) {
        int seen = flags;
        // A hang-up comes by TCP, so it is no reason to look at the link.
        int missing = events & ~seen & StreamFlags.READY;
        LinkStream quick = fastPath;
        if (missing == StreamFlags.READABLE && quick != null && quick.hasBytes()) {
            return (seen & events) | missing;
        }
        LinkStream link = quick != null ? quick : attached;
        // Bytes that have come since the look above are found by the next poll.
        boolean expectsTcp = (seen & StreamFlags.EXPECTS_TCP) != 0;
        if (missing != 0 && link != null && (expectsTcp || link.mayHaveNews(quick != null ? 0 : missing))) {
            update(POLL_LINK);
        }
        return flags & events;
    }

    private long pollLink() {
        if (hasStream()) {
            stream.poll();
        }
        return 0;
    }

    /** A connection that is closed, reset or failed to connect is ready, so that the application's next call finds out. */
    private int visibleFlags() {
        if (!isOpen() || gate.failure() != null) {
            return StreamFlags.ALL_EVENTS;
        }
        return gate.isPending() ? CONNECT_PENDING : streamFlags;
    }

    /** Brings the flags, the interests and the reactor's watch into line with the stream. */
    @NotInlined
    private void publishFlags() {
        if (!hasStream()) {
            return;
        }
        int before = flags;
        int ofStream = stream.flags();
        if (ofStream == streamFlags && visibleFlags() == before && !isStale) {
            return;
        }
        isStale = false;
        streamFlags = ofStream;
        int now = visibleFlags();
        fastPath = (now & StreamFlags.FAST_PATH) == 0 ? null : attached;
        FLAGS.lazySet(this, now);
        interests.update(now);
        watchTcp();
        if ((now & ~before & StreamFlags.LINKED) != 0) {
            // A thread that parked while there was no link has to sleep again where the peer can wake it.
            interests.linkChanged();
        }
        if (((before ^ now) & (StreamFlags.PLAIN | StreamFlags.LINKED)) != 0) {
            armLinkIfNeeded();
        }
    }

    /** Updates READABLE, the only flag that the fast path can change. Returns whether it is set. */
    private boolean publishReadable(LinkStream used) {
        boolean isReadable = used.unread() > 0;
        if (isReadable != ((streamFlags & StreamFlags.READABLE) != 0)) {
            streamFlags ^= StreamFlags.READABLE;
            FLAGS.lazySet(this, streamFlags);
            interests.wakeThoseReady(streamFlags);
        }
        return isReadable;
    }

    /** Wakes all who wait on a connection that was closed or reset. It does not look at the stream. */
    private void publishEnd() {
        fastPath = null;
        flags = StreamFlags.ALL_EVENTS;
        if (isClosed()) {
            interests.close();
        } else {
            interests.update(StreamFlags.ALL_EVENTS);
        }
    }

    /** Whether the flags are up to date, and only READABLE can change without the reactor hearing of it. */
    private boolean isQuick() {
        return fastPath != null && !isStale;
    }

    /**
     * A read has returned bytes that the agent held. If the agent took them from TCP in the same step, no flag changes.
     * An edge-triggered reader would then take the short read to mean that the kernel has no more.
     */
    void readFromAgent() {
        if ((streamFlags & StreamFlags.PLAIN_READ) != 0) {
            interests.renewTcpEdges();
        }
    }

    /** For when a wish may have been used up without waking anybody. */
    private void armLinkIfNeeded() {
        if (interests.anySleepsOnLink(flags)) {
            waiting.armLink();
        }
    }

    private final class Waiting implements Waitable.State {
        @Override
        public int flags() {
            return flags;
        }

        @Override
        public @Nullable LinkStream link() {
            return hasStream() ? attached : null;
        }

        @Override
        public boolean add(Interest interest) {
            if (!isClosed()) {
                interests.add(interest, takenLink());
            }
            return !isClosed();
        }

        @Override
        public void remove(Interest interest) {
            interests.remove(interest);
        }

        /** The fast path keeps the rest of the protocol out of the code that runs for each sleep. */
        @Override
        public void armLink() {
            LinkStream link = link();
            if (link == null) {
                return;
            }
            if (unwatchedUntil != 0) {
                unwatchedUntil = 0;
                watchTcp();
            }
            interests.arm(link, flags);
            if (isQuick() && FastPath.poll(link)) {
                publishReadable(link);
            } else {
                pollAndPublish();
            }
        }
    }

    @NotInlined
    private void pollAndPublish() {
        stream.poll();
        publishFlags();
    }

    // The reactor's part.

    private ReactorWatch watch() {
        if (watch == null) {
            watch = new ReactorWatch(tcp, context.reactor(), () -> update(SERVE), () -> update(ON_TIMER));
        }
        return watch;
    }

    private void serveBy(long time) {
        if (time != Clock.NEVER) {
            watch().serveBy(time);
        }
    }

    @NotInlined
    private void watchTcp() {
        int events = StreamFlags.neededEvents(streamFlags) | (afterTcpConnect == null ? 0 : POLLOUT);
        if (unwatchedUntil != 0 && (events & POLLOUT) == 0 && Clock.now() < unwatchedUntil) {
            serveBy(unwatchedUntil);
        } else if (events != 0 || watch != null) {
            unwatchedUntil = 0;
            watch().watchTcp(events);
        }
    }

    /** Has the reactor run the timer once TCP has connected or failed to. If this throws, nothing has changed. */
    void runAfterTcpConnect(Timer timer) {
        watch();
        afterTcpConnect = timer;
        isStale = true;
    }

    /** The TCP socket may be ready. */
    private long serve() {
        if (!hasStream()) {
            return 0;
        }
        if (afterTcpConnect != null && tcp.poll(POLLOUT) != 0) {
            context.reactor().schedule(afterTcpConnect, 0);
            afterTcpConnect = null;
            isStale = true;
        }
        stream.serve();
        if (isClosed() && closing.advance()) {
            release();
        }
        return 0;
    }

    private long onTimer() {
        watch().timerRan();
        gate.failIfOverdue(Clock.now());
        isStale = true;
        return serve();
    }

    /** The reactor may have been woken in the place of several waiters. */
    private long onLinkNews() {
        if (hasStream()) {
            pollAndPublish();
            armLinkIfNeeded();
        }
        return 0;
    }

    // The link.

    /** The link that is taken, attached or not. */
    @Nullable
    LinkStream takenLink() {
        return taken == null ? null : taken.link;
    }

    @Nullable
    Reason whyNoLink() {
        Reason barred = isOpen() ? stream.barred() : Reason.CLOSED;
        return barred == null && taken != null ? Reason.ALREADY_LINKED : barred;
    }

    /** The handover then tells whether its link was taken. */
    void takeLink(LinkHandover handover) {
        Reason obstacle = whyNoLink();
        if (obstacle != null) {
            handover.refusal = obstacle;
        } else if (prepareFor(handover)) {
            taken = handover;
            handover.isTaken = true;
            attachIfNoCallIsInKernel();
        }
    }

    /** Allocates all that the connection will need on this link. An error here leaves the stream unharmed, on TCP. */
    private boolean prepareFor(LinkHandover handover) {
        try {
            LinkStream link = handover.link;
            link.quickWriteBytes =
                    (int) Math.min(link.quickWriteBytes, context.config().zeroCopyBytes() - 1);
            tcp.prepare();
            metrics.prepareFor(link);
            operations.prepareWaiters();
            interests.prepareForLink(link);
            watch();
            Timer news = new Timer(() -> update(ON_LINK_NEWS));
            link.onNews(() -> context.reactor().schedule(news, 0));
            handover.protocol = stream.prepare(link, handover.parameters);
            takeover.takeOver();
            listener.willTakeLink(link, handover.parameters.required());
            return true;
        } catch (Throwable error) {
            InternalErrors.record(error);
            return false;
        }
    }

    void attachIfNoCallIsInKernel() {
        LinkHandover handover = taken;
        if (handover == null || attached != null || takeover.hasTransfersUnderWay()) {
            return;
        }
        Reason barred = stream.barred();
        if (barred != null) {
            rejectWaitingLink(barred);
            return;
        }
        attached = handover.link;
        // Each request of a busy connection would wake the reactor during the move, and most often for nothing.
        boolean isBusy = !handover.parameters.required() && StreamFlags.neededEvents(streamFlags) == 0;
        unwatchedUntil = isBusy ? Clock.now() + RECHECK_NANOS : 0;
        stream.attach(requireNonNull(handover.protocol));
        gate.finish(null);
    }

    /** Gives up a link that was taken and is not attached yet, if there is one. */
    void rejectWaitingLink(Reason reason) {
        LinkHandover handover = taken;
        if (handover != null && attached == null) {
            handover.link.sendControl(FrameType.BYE, reason.number());
            metrics.note(FallbackCause.of(reason));
            releaseLink(FallbackCause.of(reason));
            gate.finish(null);
        }
    }

    private void linkEnded(LinkStream link, FallbackCause why, boolean proven) {
        fastPath = null;
        isStale = true;
        interests.linkChanged();
        metrics.linkEnded(why, proven ? link.traffic() : null);
        releaseLink(why);
    }

    /** Hands the link, if there is one, back to the listener. Nobody may be asleep on it. */
    private void releaseLink(FallbackCause why) {
        attached = null;
        unwatchedUntil = 0;
        if (taken != null) {
            listener.linkEnded(taken.link, why);
            taken = null;
        }
    }

    // The end.

    /** The first part of {@link #close}: under SO_LINGER, it waits for the peer's application to read. */
    public void lingerOnLink() {
        HELD_WRITES.flush();
        if ((flags & StreamFlags.LINKED) != 0) {
            repeatWhileWaiting(LINGER_ON_LINK);
        }
    }

    /**
     * To be called before the JDK closes or replaces the descriptor. Later calls do nothing. If this throws, the agent
     * may still use the descriptor.
     */
    public void close() {
        lingerOnLink();
        repeatWhileWaiting(CLOSE);
    }

    /** As in the kernel's lingering close, an interrupt does not end the wait. */
    private void repeatWhileWaiting(Step<Connection, Step.None> step) {
        boolean interrupted = false;
        while (update(step) != 0) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(RECHECK_NANOS);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns whether the closing thread has to wait. */
    private boolean closeStream() {
        if (!isClosed()) {
            phase = Phase.CLOSED;
            publishEnd();
            gate.wakeSleeper();
            boolean isLeftToKernel = resetBy != null || (isStreamPlain() && !closing.hasStartedLingerTime());
            if (isLeftToKernel || closing.begin()) {
                release();
            } else {
                watch().watchTcp(0);
                closing.moveToOwnDescriptor(context.reactor());
            }
            isStale = true;
        } else if (resetBy != null) {
            release();
        }
        return phase != Phase.RELEASED && closing.holdsCaller();
    }

    /** Resets the connection for an error outside the lock that may have left the application with a wrong count. */
    public void fail(Throwable error) {
        if (failure == null) {
            failure = error;
        }
        update(NOTHING);
    }

    /** It allocates nothing before its last call. If it throws, the next step runs it again from the start. */
    private void reset(Throwable cause) {
        if (isResetComplete) {
            return;
        }
        FallbackCause why = FallbackCause.of(Reason.INTERNAL_ERROR);
        resetBy = cause;
        tcp.reset();
        gate.finish(why);
        publishEnd();
        stopWatch();
        stream.abort();
        releaseLink(why);
        metrics.note(why);
        if (isClosed()) {
            release();
        }
        isResetComplete = true;
        InternalErrors.record(cause);
    }

    private void stopWatch() {
        if (watch != null) {
            watch.stop();
        }
    }

    private void release() {
        stopWatch();
        tcp.release();
        phase = Phase.RELEASED;
        stream.discard();
        rejectWaitingLink(Reason.CLOSED);
        metrics.end(stream);
        context.live().remove(this);
        listener.closed();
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
