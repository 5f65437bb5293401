package io.rdmasock.core.link.pump;

import io.rdmasock.bindings.libc.EventFd;
import io.rdmasock.bindings.libc.NativeException;
import io.rdmasock.core.link.simulation.SimulatedEnvironment;
import io.rdmasock.core.link.simulation.SimulatedQueuePair;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.io.UncheckedIOException;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * The simulator's queue pair for real threads. A frame arrives as it is sent, and no buffer is granted. Nothing completes,
 * so that no completion can make up for a frame's lost wake-up. Each end's monitor guards what arrives there.
 */
public final class FakeQueuePair extends SimulatedQueuePair {
    private static final SimulatedEnvironment NO_FAULTS = new SimulatedEnvironment(new Random(0));

    /** Null for a test that polls by itself. */
    private final EventFd wakeUp;

    private final AtomicInteger joinsReceived = new AtomicInteger();

    private FakeQueuePair(EventFd wakeUp) {
        super(TINY, NO_FAULTS);
        this.wakeUp = wakeUp;
        hasRendezvousMemory = false;
        completesOnArrival = false;
        tap = frame -> joinsReceived.addAndGet(frame.get(FrameLayout.TYPE) == FrameType.JOIN.code ? 1 : 0);
    }

    static FakeQueuePair withoutDescriptor() {
        return connect(new FakeQueuePair(null), new FakeQueuePair(null));
    }

    /** Returns an end that has a descriptor, for a driver. Its peer has none. */
    public static FakeQueuePair withDescriptor() {
        try {
            return connect(new FakeQueuePair(new EventFd()), new FakeQueuePair(null));
        } catch (NativeException e) {
            throw new UncheckedIOException(e);
        }
    }

    private FakeQueuePair other() {
        return (FakeQueuePair) peer;
    }

    public int joinsSent() {
        return other().joinsReceived.get();
    }

    /** Also shows the failure on the descriptor. */
    @Override
    public void fail() {
        super.fail();
        wake();
    }

    @Override
    protected synchronized void wake() {
        if (wakeUp != null && !isClosed()) {
            wakeUp.signal();
        }
    }

    @Override
    public void send(int slot, int frameBytes, boolean isSignalled) {
        super.send(slot, frameBytes, false);
        other().receive();
    }

    private synchronized void receive() {
        peer.deliverRequest();
    }

    @Override
    public synchronized int poll() {
        return super.poll();
    }

    @Override
    public synchronized void release(int slot) {
        super.release(slot);
    }

    @Override
    public synchronized void arm() {
        super.arm();
    }

    @Override
    public void clear() {
        wakeUp.clear();
    }

    @Override
    public int fd() {
        return wakeUp.fd();
    }

    @Override
    public synchronized void close() {
        super.close();
        wakeUp.close();
    }
}
