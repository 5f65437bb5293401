package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.POLLOUT;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.config.Policy;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Standing;
import io.rdmasock.core.stats.Traffic;
import io.rdmasock.core.stream.Cruise;
import io.rdmasock.core.stream.Signals;
import io.rdmasock.core.stream.Stream;
import io.rdmasock.core.stream.Terms;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * A TCP connection that a rule has selected. It puts a lock around the {@link Stream}, holds its link, and after each
 * call tells whoever waits what has changed. A read or a write tries the short way here, and else goes to {@link Calls}.
 */
public final class Connection {
    public static final int DETOUR = Cruise.DETOUR;

    static final int GATE_SHUT = 1 << 30;

    private enum Phase {
        /** Under {@code mode=require}, the connect has not completed for the application. */
        GATED,
        OPEN,
        /** The application has closed, and the agent may be lingering. */
        CLOSED,
        GONE
    }

    public final Calls calls;
    final Pacer pacer = new Pacer();
    final InetSocketAddress server;
    final Policy policy;

    // Guarded by the lock, like all that follows.
    final Stream stream;
    final KernelTcp tcp;
    final Attendant attendant;
    final History history;
    final Custody custody;

    private final Engine engine;
    private final PlainSocket socket;
    private final BriefLock lock = new BriefLock();

    private final Watches watches = new Watches();
    // A connection has one of these two, by which side it is.
    private final @Nullable Offerer offerer;
    private final @Nullable Endpoint endpoint;

    /** A connector's are looked up when first needed, which for most short connections is never. */
    private @Nullable Ends ends;

    /** Also read without the lock, as a hint. */
    private Phase phase;

    private @Nullable Cause connectFailure;
    private @Nullable Farewell farewell;
    /** A link that waits for calls to come back from the kernel. */
    private PendingLinks.@Nullable Waiting awaited;

    private int streamSignals = Signals.PLAIN;
    /** Set while the connection is open and its stream calm. Also read without the lock, as a hint. */
    private @Nullable Cruise cruise;

    // Written under the lock, and read without it.
    private final AtomicInteger signals = new AtomicInteger();
    private volatile @Nullable Link link;
    private volatile boolean linkIsRequired;

    Connection(
            Engine engine,
            PlainSocket socket,
            @Nullable Ends ends,
            InetSocketAddress server,
            Policy policy,
            @Nullable Endpoint endpoint) {
        boolean connector = endpoint == null;
        this.endpoint = endpoint;
        this.engine = engine;
        this.socket = socket;
        this.ends = ends;
        this.server = server;
        this.policy = policy;
        tcp = new KernelTcp(socket.fd());
        stream = new Stream(tcp, engine.host, engine.tuning, this::linkEnded);
        attendant = new Attendant(this, tcp, engine.reactor);
        history = new History(server, connector, engine.totals);
        custody = new Custody(socket);
        calls = new Calls(this, engine, socket);
        offerer = connector ? new Offerer(this, engine) : null;
        phase = policy.required() ? Phase.GATED : Phase.OPEN;
        signals.set(shown(streamSignals));
    }

    /** The first call for a connector has to hold the lock, with the socket open. */
    Ends ends() {
        if (ends == null) {
            ends = new Ends(socket.localAddress(), server);
        }
        return ends;
    }

    /** The kind that its rule asks for. Null if there is none, or the connection has closed. */
    @Nullable
    LinkKind linkKind() {
        lock();
        try {
            return isClosed() ? null : policy.via().linkFor(ends().onOneHost());
        } finally {
            unlock();
        }
    }

    /** To be called once the socket's calls come here. */
    public void start() {
        if (policy.required() || !socket.canCutShort()) {
            update(custody::seize);
        }
        if (endpoint != null) {
            engine.reception.add(this, endpoint);
        } else if (policy.required()) {
            update(() -> requireNonNull(offerer).offerAt(0));
        }
    }

    /** Needs no lock, and may be out of date. If false, the short way is not worth trying. */
    public boolean seemsCalm() {
        return cruise != null;
    }

    /** The same for a write of this length. */
    public boolean seemsCalmFor(long length) {
        Cruise current = cruise;
        return current != null && current.fitsOneFrame(length);
    }

    /** Returns what {@link Calls#read} would, or {@link #DETOUR} if it takes that. */
    public long readCalmly(Incoming into) {
        pacer.beforeRead();
        lock.lockOnce();
        try {
            long result = cruise == null ? DETOUR : cruised(cruise, cruise.read(into));
            if (result > 0 && (streamSignals & Signals.READABLE) == 0) {
                pacer.emptied();
            }
            return result;
        } finally {
            lock.unlockOnce();
        }
    }

    /** Takes all of a small write at once, or returns {@link #DETOUR} and leaves it to {@link Calls#write}. */
    public long writeCalmly(Outgoing from) {
        lock.lockOnce();
        try {
            pacer.wrote();
            return cruise == null ? DETOUR : cruised(cruise, cruise.write(from));
        } finally {
            lock.unlockOnce();
        }
    }

    /**
     * The same for a caller that does not hold the JDK's {@code writeLock}. Whoever takes that lock from now on needs
     * the connection's too before it writes a byte, so it is enough that nobody has it. Returns whether it wrote.
     */
    public boolean writeAtOnce(ReentrantLock writeLock, byte[] bytes, int offset, int length) {
        lock.lockOnce();
        try {
            Cruise current = cruise;
            return current != null
                    && !writeLock.isLocked()
                    && wroteAtOnce(current, current.write(bytes, offset, length));
        } finally {
            lock.unlockOnce();
        }
    }

    public boolean writeAtOnce(ReentrantLock writeLock, ByteBuffer buffer) {
        lock.lockOnce();
        try {
            Cruise current = cruise;
            return current != null && !writeLock.isLocked() && wroteAtOnce(current, current.write(buffer));
        } finally {
            lock.unlockOnce();
        }
    }

    private boolean wroteAtOnce(Cruise current, boolean taken) {
        pacer.wrote();
        cruised(current, 0);
        return taken;
    }

    /** Follows the one signal that can change on the short way. */
    private long cruised(Cruise current, long result) {
        if (current.isReadable() != ((streamSignals & Signals.READABLE) != 0)) {
            streamSignals ^= Signals.READABLE;
            signals.setRelease(streamSignals);
            watches.wakeThoseReady(streamSignals);
        }
        return result;
    }

    void willSendPlainly(long bytes) {
        if (offerer != null) {
            offerer.willSend(bytes);
        }
    }

    /** Returns its argument. */
    long carriedPlainly(long plainResult) {
        if (offerer != null && plainResult > 0 && !isClosed()) {
            offerer.carried(plainResult);
        }
        return plainResult;
    }

    /** Such a connection is left to the JDK's calls, since the agent's native code may not be loaded. */
    boolean isUntouched() {
        return streamSignals == Signals.PLAIN && !isClosed();
    }

    /** Whether the connect is to complete only with a link. */
    public boolean isRequired() {
        return policy.required();
    }

    /** Whether the application may see its connect complete. Throws if it needed a link and can't have one. */
    public boolean mayFinishConnect() throws ConnectException {
        lock();
        try {
            if (connectFailure != null) {
                throw new ConnectException("rdma-sock: no link to " + Ends.text(server)
                        + ", and its rule has mode=require: " + connectFailure.describe());
            }
            return phase != Phase.GATED;
        } finally {
            unlock();
        }
    }

    /** To be called before the JDK closes or replaces the descriptor. Later calls do nothing. */
    public void close() {
        Farewell started = null;
        lock();
        try {
            if (isClosed()) {
                return;
            }
            boolean untouched = isUntouched();
            phase = Phase.CLOSED;
            cruise = null;
            signals.set(shown(streamSignals));
            watches.close();
            if (untouched) {
                finish();
            } else {
                started = new Farewell(this, engine.reactor);
                farewell = started;
                started.begin();
            }
        } finally {
            settleAndUnlock();
        }
        if (started != null) {
            started.holdCaller();
        }
    }

    /** The agent is done with the socket. */
    void finish() {
        phase = Phase.GONE;
        farewell = null;
        attendant.follow(0, null);
        tcp.release();
        stream.discard();
        history.end(stream);
        engine.forget(this);
        if (endpoint != null) {
            engine.reception.remove(this, endpoint);
        }
    }

    void exit() {
        update(stream::exit);
    }

    /** The bytes that the peer's kernel does not have yet. */
    long owedBytes() {
        return stream.backlogBytes() + tcp.undeliveredBytes();
    }

    /** Zero once the process may end without harm to the connection. */
    long owedAtExit() {
        lock();
        try {
            return phase == Phase.GONE || stream.isSafeToClose() ? 0 : Math.max(1, owedBytes());
        } finally {
            unlock();
        }
    }

    /** Null once the application has closed. */
    @Nullable
    Standing standing() {
        lock();
        try {
            return isClosed() ? null : history.standing(ends(), stream, link);
        } finally {
            unlock();
        }
    }

    void finishExit() {
        update(() -> {
            if (stream.finishExit(() -> tcp.lingerSeconds() == 0) == Stream.Ending.RESET) {
                tcp.setLinger(0);
            }
            history.end(stream);
        });
    }

    boolean isOpen() {
        return phase == Phase.OPEN;
    }

    boolean isClosed() {
        return phase == Phase.CLOSED || phase == Phase.GONE;
    }

    boolean isGone() {
        lock();
        try {
            return phase == Phase.GONE;
        } finally {
            unlock();
        }
    }

    /** Whether a required link has yet to wait for TCP's own handshake. */
    boolean isConnecting() {
        lock();
        try {
            return isGated() && tcp.poll(POLLOUT) == 0;
        } finally {
            unlock();
        }
    }

    boolean isGated() {
        return phase == Phase.GATED && connectFailure == null;
    }

    /** Lets a required connect complete, or fail with {@code failure}. */
    void openGate(@Nullable Cause failure) {
        if (isGated()) {
            connectFailure = failure;
            phase = failure == null ? Phase.OPEN : Phase.GATED;
            refollow();
        }
    }

    boolean hasRequiredLink() {
        return linkIsRequired;
    }

    void leaveLink(Cause why) {
        update(() -> stream.leave(why));
    }

    /** Why the connection can't take a link now, if it can't. */
    @Nullable
    Reason whyNoLink() {
        lock();
        try {
            if (isClosed()) {
                return Reason.CLOSED;
            }
            return stream.mayLink() && awaited == null
                    ? null
                    : Objects.requireNonNullElse(stream.barred(), Reason.ALREADY_LINKED);
        } finally {
            unlock();
        }
    }

    /** Takes over a new link, and its share of the budget. */
    void attach(Link opened, Terms terms) {
        lock();
        try {
            Reason obstacle = engine.links.suspended();
            obstacle = obstacle == null ? whyNoLink() : obstacle;
            if (obstacle != null) {
                history.note(Cause.of(obstacle));
                engine.links.dismiss(opened, obstacle);
                openGate(null);
                return;
            }
            custody.seize();
            if (custody.hasCallsUnderWay()) {
                awaited = new PendingLinks.Waiting(opened, terms);
                return;
            }
            linkIsRequired = terms.required();
            link = opened;
            opened.onFailure(this::serve);
            engine.links.sweeper.add(this);
            stream.attach(opened, terms);
            openGate(null);
        } finally {
            settleAndUnlock();
        }
    }

    void attachAwaitedLink() {
        PendingLinks.Waiting waiting = awaited;
        if (waiting != null && !custody.hasCallsUnderWay()) {
            awaited = null;
            attach(waiting.link(), waiting.terms());
        }
    }

    private void linkEnded(Link ended, Cause why, Traffic traffic, boolean proven) {
        link = null;
        cruise = null;
        // Nobody may be left watching its descriptor, whose number is about to be free.
        attendant.follow(streamSignals, null);
        watches.follow(signals.get() & ~Signals.READY, null);
        engine.links.sweeper.remove(this);
        engine.links.close(ended);
        history.linkEnded(ended.kind(), why, proven ? traffic : null);
        if (offerer != null) {
            offerer.linkEnded(why);
        }
    }

    /** Runs {@code action} under the lock, and acts on what it changed; unless the agent is done with the socket. */
    void update(Runnable action) {
        lock();
        try {
            if (phase != Phase.GONE) {
                action.run();
            }
        } finally {
            settleAndUnlock();
        }
    }

    /** For the agent's thread, when the TCP socket may be ready or a time has come. */
    void serve() {
        update(() -> {
            stream.serve();
            if (farewell != null) {
                farewell.advance();
            }
        });
    }

    /** Returns which of the events hold, after a look at the link if none does. */
    int pollReady(int events) {
        Link current = link;
        if ((signals.get() & events) != events && current != null && current.mayHaveFrames()) {
            lock();
            try {
                if (link != null && (cruise == null || cruised(cruise, cruise.poll()) == Cruise.DETOUR)) {
                    stream.poll();
                    settle();
                }
            } finally {
                unlock();
            }
        }
        return signals.get() & events;
    }

    /** Whoever takes the link's wake-up has to ask for the next on behalf of all who still sleep. */
    void onLinkWake() {
        lock();
        try {
            Link current = link;
            if (current != null) {
                current.clearWake();
                stream.poll();
                settle();
                if (attendant.watchesLink() || watches.anySleepsOnLink(signals.get())) {
                    armLink();
                }
            }
        } finally {
            unlock();
        }
    }

    void armLink() {
        Link current = link;
        if (current != null) {
            current.arm();
            stream.poll();
            settle();
        }
    }

    /** Returns false unless the TCP socket alone says when {@code event} holds, now and until the thread is back. */
    boolean enterKernelWait(int event) {
        lock();
        try {
            boolean alone = streamSignals == Signals.PLAIN && phase != Phase.GATED;
            if (alone) {
                stream.waitingInKernel(event, true);
            }
            return alone;
        } finally {
            unlock();
        }
    }

    void leaveKernelWait(int event) {
        lock();
        try {
            stream.waitingInKernel(event, false);
            if (link != null) {
                stream.poll();
            }
        } finally {
            settleAndUnlock();
        }
    }

    /** Returns false if the application has closed. */
    boolean add(Watch watch) {
        if (isClosed()) {
            return false;
        }
        watches.add(watch);
        return true;
    }

    void remove(Watch watch) {
        watches.remove(watch);
    }

    /** The stream's {@link Signals}, as the application is to see them. */
    int signals() {
        return signals.get();
    }

    @Nullable
    Link link() {
        return link;
    }

    private int shown(int ofStream) {
        return switch (phase) {
            case OPEN -> ofStream;
            case GATED -> connectFailure == null ? GATE_SHUT : Signals.READY;
            case CLOSED, GONE -> Signals.READY;
        };
    }

    private void settle() {
        if (phase == Phase.GONE) {
            return;
        }
        if (stream.signals() != streamSignals) {
            refollow();
        }
        attendant.serveBy(stream.deadline());
    }

    /** Brings all who wait into line with the stream. */
    void refollow() {
        if (phase == Phase.GONE) {
            return;
        }
        int before = signals.get();
        streamSignals = stream.signals();
        int now = shown(streamSignals);
        cruise = (now & Signals.CALM) == 0 ? null : stream.cruise();
        signals.setRelease(now);
        Link current = link;
        watches.follow(now, current);
        boolean rerouted = ((before ^ now) & (Signals.PLAIN | Signals.LINKED)) != 0;
        if (attendant.follow(streamSignals, current) || (rerouted && watches.anySleepsOnLink(now))) {
            armLink();
        }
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

    void lock() {
        lock.lock();
    }

    void unlock() {
        lock.unlock();
    }

    void settleAndUnlock() {
        try {
            settle();
        } finally {
            lock.unlock();
        }
    }
}
