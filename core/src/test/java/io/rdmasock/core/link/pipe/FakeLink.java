package io.rdmasock.core.link.pipe;

import io.rdmasock.bindings.libc.Futex;
import io.rdmasock.bindings.libc.Memory;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.engine.ScriptedError;
import io.rdmasock.core.engine.SharedRuntime;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.LinkWaits;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.stress.StressEnvironment;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.EnumSet;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * One end of a real {@link PipeLink} whose two ends are in this process. Its threads sleep on real futexes, and its bells
 * are method calls. It stands for one epoll set too, which has {@link #SETS_BELL}. Safe for any thread. The methods that
 * a stream calls allocate nothing. The simulator replaces its futexes and bells.
 */
public class FakeLink implements Channel, LinkWaits, PipeLink.Kernel {
    public static final int SETS_BELL = 1;

    /** One stream, which can fill a window of a megabyte. */
    private static final PipeLayout ROOMY = new PipeLayout(1, 1344, 96, 64 << 10);

    /** One stream, for which the writer has no more room after {@link #SMALL_PIPE_BYTES}. */
    private static final PipeLayout SMALL = new PipeLayout(1, 64, 2, 256);

    static final int SMALL_PIPE_BYTES = 256;

    private static final int TOKEN = -1;
    private static final byte[] ZEROS = new byte[SMALL.bytes()];

    /** A direct buffer for each sample of a stress test would cost far more than the test. */
    private static final Queue<ByteBuffer> SPARE_MEMORY = new ConcurrentLinkedQueue<>();

    public final PipeLink pipes;
    public final AtomicLong discardedBytes = new AtomicLong();

    /** If set, the peer's writes wake no thread of this end. */
    public volatile boolean losesWakeUps;

    /** Runs while a connection prepares to take a stream. */
    public volatile Runnable beforeInfo = () -> {};

    /** Runs when this end has rung the peer's reactor, as the peer may before that call returns. */
    volatile Runnable afterRing = () -> {};

    private final Timer reactorsBell = new Timer(this::pollAsReactor);
    private final ReadyMap reactorsMap;
    private final ReadyMap setsMap;
    private final Set<Call> throwing = EnumSet.noneOf(Call.class);
    private final AtomicInteger wakeUps = new AtomicInteger();

    // Set once, by pair.
    private FakeLink peer;
    private Reactor reactor;
    private long address;

    private volatile boolean wasSetRung;

    /** The calls on a link or on its {@link ScriptedStream} that can be made to throw. */
    public enum Call {
        INFO,
        SEND,
        POLL,
        ARM,
        CLOSE,
        OTHER
    }

    /** @param waits null if threads wait on this object */
    protected FakeLink(ByteBuffer memory, PipeLayout layout, Quota quota, LinkTerms terms, LinkWaits waits) {
        pipes = new PipeLink(this, terms, waits == null ? this : waits, layout, memory, this, quota, null);
        reactorsMap = new ReadyMap(pipes, LinkStream.REACTOR);
        setsMap = new ReadyMap(pipes, SETS_BELL);
        setsMap.beginSleep(TOKEN);
    }

    /** Returns the listener's end of a link that the shared reactor serves. */
    public static FakeLink roomy() {
        return pair(ROOMY, allocate(ROOMY), SharedRuntime.ENVIRONMENT, SharedRuntime.REACTOR);
    }

    /** Returns the listener's end of a link that no reactor serves. A stress test has to {@link #recycle} it. */
    public static FakeLink small() {
        ByteBuffer spare = SPARE_MEMORY.poll();
        return pair(SMALL, spare == null ? allocate(SMALL) : spare, new StressEnvironment(), null);
    }

    public static ByteBuffer allocate(PipeLayout layout) {
        return ByteBuffer.allocateDirect(layout.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static FakeLink pair(PipeLayout layout, ByteBuffer memory, Environment environment, Reactor reactor) {
        FakeLink listener = end(false, layout, memory, environment, reactor);
        listener.peer = end(true, layout, memory, environment, reactor);
        listener.peer.peer = listener;
        return listener;
    }

    private static FakeLink end(
            boolean isConnector, PipeLayout layout, ByteBuffer memory, Environment environment, Reactor reactor) {
        LinkTerms terms = new LinkTerms(isConnector, true, LinkTerms.OWN_EAGER_LIMIT, environment);
        FakeLink end =
                new FakeLink(memory, layout, new Quota(layout.equals(SMALL) ? 0 : Integer.MAX_VALUE), terms, null);
        end.reactor = reactor;
        end.address = Memory.addressOf(memory);
        end.reactorsMap.beginSleep(TOKEN);
        return end;
    }

    /** Lets another small link have the memory. Neither end may be used afterwards. */
    public void recycle() {
        int usedMaps = SMALL.readyMap(true, SETS_BELL + 1);
        int afterMaps = SMALL.successor(true, 1);
        SPARE_MEMORY.add(pipes.memory
                .put(SMALL.readyMap(true, 0), ZEROS, 0, usedMaps)
                .put(SMALL.readyMap(false, 0), ZEROS, 0, usedMaps)
                .put(afterMaps, ZEROS, 0, SMALL.bytes() - afterMaps));
    }

    public FakeLink peer() {
        return peer;
    }

    /** For the listener's end: has the peer open a stream, and returns this end of it. */
    public ScriptedStream join() {
        LinkStream connectors = peer.pipes.open();
        // This thread takes the JOIN, so the reactor must not.
        synchronized (reactorsMap) {
            connectors.sendControl(FrameType.JOIN, 0);
            pollAsReactor();
        }
        LinkStream accepted = pipes.accept();
        accepted.takeControl(new ControlFrame());
        return new ScriptedStream((PipeStream) accepted, (PipeStream) connectors);
    }

    /** Does what the reactor does when its bell has been rung. */
    void pollAsReactor() {
        pollReactorsMap();
        if (pipes.failure() != null) {
            pipes.notifyStreams();
        }
    }

    public void pollReactorsMap() {
        synchronized (reactorsMap) {
            reactorsMap.beginSleep(TOKEN);
            reactorsMap.poll();
        }
    }

    public boolean hasMarksForSet() {
        return setsMap.hasMarks();
    }

    /** Does what an epoll set does before it sleeps. For one thread at a time. */
    public void pollAsSet() {
        wasSetRung = false;
        setsMap.beginSleep(TOKEN);
        setsMap.poll();
    }

    /** Whether the epoll set's descriptor would be readable. */
    public boolean wasSetRung() {
        return wasSetRung;
    }

    /** How often the peer has woken a thread of this end. */
    public int wakeUps() {
        return wakeUps.get();
    }

    /** The next such call throws a {@link ScriptedError}, and has no other effect. */
    synchronized void throwOnce(Call call) {
        throwing.add(call);
    }

    synchronized void enter(Call call) {
        if (throwing.remove(call)) {
            throw new ScriptedError();
        }
    }

    @Override
    public LinkKind kind() {
        return LinkKind.SHM;
    }

    @Override
    public LinkInfo info() {
        beforeInfo.run();
        enter(Call.INFO);
        return new LinkInfo("", 0);
    }

    @Override
    public void close() {}

    @Override
    public void needsService() {
        if (reactor != null) {
            reactor.schedule(reactorsBell, 0);
        }
    }

    @Override
    public void lastStreamClosed() {}

    @Override
    public void addWatcher(Watcher watcher) {
        throw new UnsupportedOperationException("an interest of a test names SETS_BELL itself");
    }

    @Override
    public void poll() {}

    @Override
    public void sleep(Sleeper sleeper, LinkStream stream, long timeoutMillis) {
        if (PipeLink.maySleep(sleeper)) {
            Futex.await(address + PipeLink.wishIndex(sleeper, pipeOf(stream)), sleeper.token, timeoutMillis);
        }
    }

    @Override
    public void wake(Sleeper sleeper, LinkStream stream) {
        pipes.disturb(sleeper, pipeOf(stream));
        Futex.wake(address + PipeLink.wishIndex(sleeper, pipeOf(stream)));
    }

    private static LinkStream pipeOf(LinkStream stream) {
        return ((ScriptedStream) stream).pipe;
    }

    @Override
    public void wakeSleeper(int index) {
        peer.wakeUps.incrementAndGet();
        if (!peer.losesWakeUps) {
            Futex.wake(address + index);
        }
    }

    @Override
    public void ring(int bell, int token) {
        if (bell == SETS_BELL) {
            peer.wasSetRung = true;
        } else {
            peer.needsService();
            afterRing.run();
        }
    }

    @Override
    public void discard(int index, int length) {
        discardedBytes.addAndGet(length);
        for (int done = 0; done < length; done += ZEROS.length) {
            pipes.memory.put(index + done, ZEROS, 0, Math.min(ZEROS.length, length - done));
        }
    }
}
