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
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A TCP connection that a rule has selected. It puts a lock around the {@link Stream}, does the plain I/O under that
 * lock so that every byte is counted, and after each call tells whoever waits what has changed.
 *
 * <p>Reads and writes return a count, or the JDK's -1 for the end of the stream and -2 for "would block". The JDK lets
 * one thread at a time read, and one write.
 */
public final class Connection {
    public static final int DETOUR = Cruise.DETOUR;

    private static final int END_OF_STREAM = -1;
    private static final long HELD_PAUSE_NANOS = 50_000;

    private static final int GATE_SHUT = 1 << 30;

    private enum Phase {
        /** Under {@code mode=require}, the connect has not completed for the application. */
        GATED,
        OPEN,
        /** The application has closed, and the agent may be lingering. */
        CLOSED,
        GONE
    }

    final InetSocketAddress server;
    final Policy policy;

    // Guarded by the lock, like all that follows.
    final Stream stream;
    final KernelTcp tcp;
    final Attendant attendant;
    final History history;

    private final Engine engine;
    private final PlainSocket socket;
    private final BriefLock lock = new BriefLock();
    private final Pacer pacer = new Pacer();
    private final List<Watch> watches = new ArrayList<>(0);
    private final Waiter reader;
    private final Waiter writer;
    // A connection has one of these two, by which side it is.
    private final @Nullable Offerer offerer;
    private final @Nullable Endpoint endpoint;

    /** A connector's are looked up when first needed, which for most short connections is never. */
    private @Nullable Ends ends;

    private Phase phase;
    private @Nullable Cause connectFailure;
    private @Nullable Farewell farewell;
    private boolean inputShut;
    private int streamSignals = Signals.PLAIN;
    /** Set while the connection is open and its stream calm. */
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
        reader = new Waiter(this, socket, Signals.READABLE, engine.newSpinner());
        writer = new Waiter(this, socket, Signals.WRITABLE, engine.newSpinner());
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

    /** To be called once the socket is non-blocking and its calls come here. */
    public void start() {
        if (endpoint != null) {
            engine.reception.add(this, endpoint);
        } else if (policy.required()) {
            update(() -> requireNonNull(offerer).offerAt(0));
        }
    }

    /** Returns what {@link #read} would, or {@link #DETOUR} if it takes that. */
    public long readCalmly(Incoming into) {
        pacer.beforeRead();
        lock();
        try {
            long result = cruise == null ? DETOUR : cruised(cruise, cruise.read(into));
            if (result > 0 && (streamSignals & Signals.READABLE) == 0) {
                pacer.emptied();
            }
            return result;
        } finally {
            unlock();
        }
    }

    public long read(Incoming into) throws IOException {
        lock();
        try {
            if (phase != Phase.OPEN) {
                return Stream.WOULD_BLOCK;
            }
            attendant.applicationIsActive = true;
            long result = stream.read(into);
            if (result == Stream.PLAIN) {
                result = stream.readPlain(warm(into.readPlain()));
            }
            if (result == Stream.FAILED) {
                throw socket.failure(stream.error(), true);
            }
            return result == Stream.WOULD_BLOCK && inputShut ? END_OF_STREAM : result;
        } finally {
            settleAndUnlock();
        }
    }

    public long write(Outgoing from) throws IOException {
        long result;
        while ((result = tryWrite(from)) == Stream.HELD) {
            LockSupport.parkNanos(HELD_PAUSE_NANOS);
        }
        return result;
    }

    /** Takes all of a small write at once, or returns {@link #DETOUR} and leaves it to {@link #write}. */
    public long writeCalmly(Outgoing from) {
        lock();
        try {
            pacer.wrote();
            return cruise == null ? Cruise.DETOUR : cruised(cruise, cruise.write(from));
        } finally {
            unlock();
        }
    }

    /** Follows the one signal that can change on the short way. */
    private long cruised(Cruise current, long result) {
        if (current.isReadable() != ((streamSignals & Signals.READABLE) != 0)) {
            streamSignals ^= Signals.READABLE;
            signals.setRelease(streamSignals);
            for (int i = 0; i < watches.size(); i++) {
                watches.get(i).wakeIfReady(streamSignals);
            }
        }
        return result;
    }

    private long tryWrite(Outgoing from) throws IOException {
        lock();
        try {
            if (phase != Phase.OPEN) {
                return Stream.WOULD_BLOCK;
            }
            attendant.applicationIsActive = true;
            long result = stream.write(from);
            if (result == Stream.PLAIN) {
                result = warm(from.writePlain());
                stream.wrotePlain(Math.max(result, 0));
            }
            if (result == Stream.FAILED) {
                throw socket.failure(stream.error(), false);
            }
            return result;
        } finally {
            settleAndUnlock();
        }
    }

    private long warm(long plainResult) {
        if (offerer != null && plainResult > 0) {
            offerer.carried(plainResult);
        }
        return plainResult;
    }

    public int available() throws IOException {
        lock();
        try {
            if (phase != Phase.OPEN) {
                return 0;
            }
            long held = stream.available();
            return (int) Math.min(Integer.MAX_VALUE, held + (stream.readsFromTcp() ? socket.available() : 0));
        } finally {
            settleAndUnlock();
        }
    }

    /** Waits until a read or a write may get further. A negative time-out means none. */
    public void await(int pollEvent, long timeoutMillis) throws IOException {
        if (signals.get() == GATE_SHUT) {
            // A proper sleep needs native code, and whether there is any is part of what the gate waits for.
            LockSupport.parkNanos(HELD_PAUSE_NANOS);
        } else if ((signals.get() & pollEvent) == 0) {
            (pollEvent == Signals.READABLE ? reader : writer).await(timeoutMillis);
        }
    }

    public void shutdownInput() throws IOException {
        lock();
        try {
            inputShut = true;
            if (isUntouched()) {
                stream.inputWasShut();
                socket.shutdownInput();
            } else if (phase == Phase.OPEN) {
                stream.shutdownInput();
            }
        } finally {
            settleAndUnlock();
        }
    }

    public void shutdownOutput() throws IOException {
        lock();
        try {
            if (isUntouched()) {
                stream.outputWasShut();
                socket.shutdownOutput();
            } else if (phase == Phase.OPEN) {
                stream.shutdownOutput();
            }
        } finally {
            settleAndUnlock();
        }
    }

    /** Such a connection is left to the JDK's calls, since the agent's native code may not be loaded. */
    private boolean isUntouched() {
        return streamSignals == Signals.PLAIN && !isClosed();
    }

    /** Sends an urgent byte on the TCP socket, and returns a count or a negative JDK status. */
    public interface UrgentSend {
        int send() throws IOException;
    }

    /** Moves to TCP for good, and sends the byte once all earlier ones are there. */
    public int sendUrgent(UrgentSend urgent) throws IOException {
        lock();
        try {
            if (phase != Phase.OPEN) {
                return Stream.WOULD_BLOCK;
            }
            history.note(Cause.of(Reason.URGENT_DATA));
            stream.resumeForUrgentData();
            return (stream.signals() & Signals.PLAIN_WRITE) == 0 ? Stream.WOULD_BLOCK : urgent.send();
        } finally {
            settleAndUnlock();
        }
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
            for (Watch watch : watches) {
                watch.end();
                watch.closed();
            }
            watches.clear();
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
            return stream.mayLink() ? null : Objects.requireNonNullElse(stream.barred(), Reason.ALREADY_LINKED);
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

    private void linkEnded(Link ended, Cause why, Traffic traffic, boolean proven) {
        link = null;
        cruise = null;
        // Nobody may be left watching its descriptor, whose number is about to be free.
        attendant.follow(streamSignals, null);
        for (Watch watch : watches) {
            watch.follow(signals.get() & ~Signals.READY, null);
        }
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
                if (attendant.watchesLink() || someoneSleepsOnLink()) {
                    armLink();
                }
            }
        } finally {
            unlock();
        }
    }

    private boolean someoneSleepsOnLink() {
        for (int i = 0; i < watches.size(); i++) {
            if (watches.get(i).sleepsOnLink(signals.get())) {
                return true;
            }
        }
        return false;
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
        return !isClosed() && watches.add(watch);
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
        for (int i = 0; i < watches.size(); i++) {
            watches.get(i).follow(now, current);
        }
        boolean rerouted = ((before ^ now) & (Signals.PLAIN | Signals.LINKED)) != 0;
        if (attendant.follow(streamSignals, current) || (rerouted && someoneSleepsOnLink())) {
            armLink();
        }
    }

    void lock() {
        lock.lock();
    }

    void unlock() {
        lock.unlock();
    }

    private void settleAndUnlock() {
        try {
            settle();
        } finally {
            lock.unlock();
        }
    }
}
