package io.rdmasock.core.link.simulation;

import static io.rdmasock.core.link.simulation.Checks.forbid;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Grant;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.link.QueuePair;
import io.rdmasock.core.link.RendezvousWriter;
import io.rdmasock.core.link.ZeroCopyWriter;
import io.rdmasock.core.wire.FrameLayout;
import io.rdmasock.core.wire.FrameType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * One end of a queue pair that behaves as verbs do. Memory is read only when a request travels, which happens only when
 * told to, and its completion travels back in a step of its own. A frame for which no receive is posted fails the test.
 */
public class SimulatedQueuePair implements QueuePair, FrameQueue, RendezvousWriter, Notifier {
    public static final LinkLayout TINY = new LinkLayout(32, 48, 2048, 256, 64);

    /** A thread that has polled this often in vain is waiting for the device. */
    private static final int POLLS_OF_A_WAIT = 100;

    public SimulatedQueuePair peer;
    public boolean hasRendezvousMemory = true;
    public boolean prefersSmallGrants;
    public boolean completesOnArrival = true;
    public boolean isTamperedWith;
    public boolean isCut;
    public int framesSent;
    public int registrations;

    /** The size of the buffer that the peer may write into. */
    public int grantedBytes;

    /** Hears the length of each request as it is posted. */
    public IntConsumer posted = length -> {};

    /** Sees each frame as it arrives here, and may change it. */
    public Consumer<ByteBuffer> tap = frame -> {};

    /** Runs when a poll has taken a frame. */
    public Runnable afterPoll = () -> {};

    BooleanSupplier worksMeanwhile = () -> false;
    boolean isWoken;

    private final LinkLayout layout;
    private final SimulatedEnvironment environment;
    private final ByteBuffer sendSlots;
    private final ByteBuffer receiveSlots;
    private final ByteBuffer staging;
    private final ByteBuffer granted;
    private final ArrayDeque<Runnable> inFlight = new ArrayDeque<>();
    private final ArrayDeque<Runnable> completions = new ArrayDeque<>();
    private final ArrayDeque<Integer> arrived = new ArrayDeque<>();
    private final Device device = new Device();
    private int slotsInUse;
    private int lastSignalled;
    private int completed;
    private int completedAtPoll;
    private int vainPolls;
    private int deliveries;
    private boolean isArmed;
    private volatile boolean isStopped;
    private volatile boolean isClosed;
    private volatile FallbackCause failure;

    protected SimulatedQueuePair(LinkLayout layout, SimulatedEnvironment environment) {
        this.layout = layout;
        this.environment = environment;
        sendSlots = buffer(layout.slotAreaBytes());
        receiveSlots = buffer(layout.slotAreaBytes());
        staging = buffer(layout.rendezvousBytes());
        granted = buffer(layout.rendezvousBytes());
    }

    /** Returns the first end. */
    protected static <T extends SimulatedQueuePair> T connect(T one, T other) {
        one.peer = other;
        other.peer = one;
        return one;
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Changes a byte of one in so many of the frames that arrive here. */
    public void tamperAtRandom(Random random, int rarity) {
        isTamperedWith = true;
        peer.isTamperedWith = true;
        tap = frame -> {
            if (random.nextInt(rarity) == 0) {
                int at = random.nextInt(3) == 0
                        ? FrameLayout.TYPE
                        : random.nextInt(Math.min(frame.capacity(), FrameLayout.BODY + FrameLayout.CONTROL_BODY_BYTES));
                int near = at == FrameLayout.TYPE
                        ? random.nextInt(FrameType.values().length + 1)
                        : frame.get(at) + random.nextInt(3) - 1;
                frame.put(at, (byte) (random.nextInt(4) == 0 ? random.nextInt() : near));
            }
        };
    }

    /** Carries one request to the peer or one completion back, and returns whether there was one. */
    public boolean deliver() {
        vainPolls = 0;
        if (isCut || isStopped) {
            inFlight.clear();
            completions.clear();
        }
        if ((++deliveries % 3 != 0 && deliverCompletion()) || deliverRequest() || deliverCompletion()) {
            return true;
        }
        if (isClosed && !isCut && peer.failure == null) {
            peer.fail();
            return true;
        }
        return false;
    }

    public boolean deliverRequest() {
        if (inFlight.isEmpty()) {
            return false;
        }
        if (peer.isStopped || peer.isClosed) {
            inFlight.clear();
            fail();
        } else {
            inFlight.removeFirst().run();
        }
        return true;
    }

    public boolean deliverCompletion() {
        if (completions.isEmpty()) {
            return false;
        }
        completions.removeFirst().run();
        notifyIfArmed();
        return true;
    }

    private void notifyIfArmed() {
        if (isArmed) {
            isArmed = false;
            wake();
        }
    }

    protected void wake() {
        isWoken = true;
    }

    public boolean isClosed() {
        return isClosed;
    }

    /** As after an error completion, the queue pair neither sends nor receives. */
    public void fail() {
        failure = FallbackCause.of(Reason.LINK_FAILED);
        isStopped = true;
    }

    @Override
    public FrameQueue frames() {
        return this;
    }

    @Override
    public RendezvousWriter rendezvous() {
        return this;
    }

    @Override
    public Notifier notifier() {
        return this;
    }

    @Override
    public LinkInfo info() {
        return new LinkInfo("", 0);
    }

    @Override
    public LinkKind kind() {
        return LinkKind.RDMA;
    }

    @Override
    public LinkLayout layout() {
        return layout;
    }

    @Override
    public ByteBuffer sendSlots() {
        return sendSlots;
    }

    @Override
    public ByteBuffer receiveSlots() {
        return receiveSlots;
    }

    @Override
    public boolean canSend() {
        forbid(isClosed, "use after close");
        return failure == null;
    }

    @Override
    public void send(int slot, int frameBytes, boolean asksForCompletion) {
        environment.faultPoint.run();
        int count = ++framesSent;
        boolean isSignalled = asksForCompletion || count == device.awaitedFrames;
        lastSignalled = isSignalled ? count : lastSignalled;
        vainPolls = 0;
        posted.accept(frameBytes);
        int at = layout.frameIndex(slot);
        inFlight.addLast(() -> {
            forbid(++peer.slotsInUse > layout.credits() && !isTamperedWith, "receiver not ready");
            peer.receiveSlots.put(at, sendSlots, at, frameBytes);
            peer.tap.accept(peer.receiveSlots.slice(at, frameBytes).order(ByteOrder.LITTLE_ENDIAN));
            peer.arrived.addLast(frameBytes);
            peer.notifyIfArmed();
            if (isSignalled) {
                completions.addLast(() -> completed = count);
            }
        });
    }

    @Override
    public boolean completesOnArrival() {
        return completesOnArrival;
    }

    @Override
    public int completedFrames() {
        return completedAtPoll;
    }

    @Override
    public void stop() {
        isStopped = true;
    }

    @Override
    public int poll() {
        forbid(isClosed, "use after close");
        if (worksMeanwhile.getAsBoolean() && !peer.inFlight.isEmpty()) {
            peer.deliver();
        }
        if (lastSignalled != completed && ++vainPolls >= POLLS_OF_A_WAIT) {
            serveWaitingThread();
        }
        completedAtPoll = completed;
        if (arrived.isEmpty()) {
            return NO_FRAME;
        }
        int frameBytes = arrived.removeFirst();
        afterPoll.run();
        return frameBytes;
    }

    /** The device needs no step of the simulation, and time passes for a thread that waits for a dead one. */
    private void serveWaitingThread() {
        if (!deliver()) {
            environment.now += TimeUnit.MILLISECONDS.toNanos(25);
        }
        vainPolls = POLLS_OF_A_WAIT;
    }

    @Override
    public void release(int slot) {
        slotsInUse--;
        // Whoever reads a slot after releasing it must not get away with it.
        receiveSlots.put(layout.frameIndex(slot), new byte[layout.maxFrameBytes()]);
    }

    @Override
    public boolean affordsWholeBuffer() {
        return !prefersSmallGrants;
    }

    @Override
    public boolean isMemoryShort() {
        return prefersSmallGrants;
    }

    @Override
    public Grant grant(boolean isWhole) {
        environment.faultPoint.run();
        forbid(grantedBytes > 0, "a second grant");
        registrations++;
        if (!hasRendezvousMemory) {
            return null;
        }
        grantedBytes = isWhole ? layout.rendezvousBytes() : layout.smallRendezvousBytes();
        return new Grant(granted.slice(0, grantedBytes), 0x1000, 7);
    }

    @Override
    public void revokeGrant() {
        grantedBytes = 0;
        granted.put(0, new byte[granted.capacity()]);
    }

    @Override
    public ByteBuffer useGrant(long address, int key, int bytes) {
        environment.faultPoint.run();
        registrations++;
        return hasRendezvousMemory ? staging.slice(0, bytes) : null;
    }

    @Override
    public void dropGrant() {
        staging.put(0, new byte[staging.capacity()]);
    }

    @Override
    public void post(int offset, int length) {
        posted.accept(length);
        inFlight.addLast(() -> {
            forbid(offset + length > peer.grantedBytes && !isTamperedWith, "a write outside the grant");
            peer.granted.put(offset, staging, offset, length);
        });
    }

    @Override
    public ZeroCopyWriter zeroCopy() {
        return device;
    }

    /** Reads the application's memory when a request travels, and completes it with the frame that follows. */
    private final class Device implements ZeroCopyWriter {
        private ByteBuffer selected;
        private int awaitedFrames;

        @Override
        public ByteBuffer select(ByteBuffer owner) {
            selected = owner.duplicate().clear();
            return selected;
        }

        @Override
        public void post(int offset, int length, int from) {
            ByteBuffer memory = selected;
            awaitedFrames = framesSent + 1;
            inFlight.addLast(() -> {
                forbid(selected == null, "the device reads a buffer that was given back");
                peer.granted.put(offset, memory, from, length);
            });
        }

        @Override
        public boolean isDeviceDone() {
            return completedAtPoll >= awaitedFrames;
        }

        @Override
        public void deselect() {
            selected = null;
        }

        @Override
        public long registrations() {
            return 0;
        }
    }

    @Override
    public int fd() {
        return -1;
    }

    @Override
    public void arm() {
        isArmed = true;
    }

    @Override
    public void clear() {
        isWoken = false;
    }

    @Override
    public FallbackCause failure() {
        return failure;
    }

    @Override
    public void onFailure(Runnable action) {}

    @Override
    public void close() {
        isClosed = true;
    }
}
