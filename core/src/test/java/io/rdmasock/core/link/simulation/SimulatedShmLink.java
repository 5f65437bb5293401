package io.rdmasock.core.link.simulation;

import static io.rdmasock.core.link.simulation.Checks.forbid;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.link.pipe.PipeLayout;
import io.rdmasock.core.link.pipe.PipeLink;
import io.rdmasock.core.link.pipe.ReadyMap;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A {@link PipeLink} on a direct buffer, with futexes, one epoll set, and bells that travel only when told to. */
public final class SimulatedShmLink extends SimulatedLink implements PipeLink.Kernel, Channel {
    public static final PipeLayout TINY = new PipeLayout(8, 48, 200, 128);

    /** The shipping sizes, for a few streams. One of them can fill its whole window. */
    public static final PipeLayout FULL_SIZE =
            new PipeLayout(4, PipeLayout.SHM.homeBytes(), 340, PipeLayout.SHM.blockBytes());

    private static final int SETS_BELL = 1;
    private static final int TOKEN = -1;

    public final ByteBuffer memory;
    public long discardedBytes;

    private final PipeLink pipes;
    private final ReadyMap reactorsMap;
    private final ReadyMap setsMap;
    private final Map<Integer, Runnable> futexes = new HashMap<>();
    private final ArrayDeque<Integer> bellsInFlight = new ArrayDeque<>();
    private boolean isReactorRung;
    private boolean isSetRung;
    private boolean hasPeerLetGo;
    private boolean hasLostBells;

    SimulatedShmLink(
            ByteBuffer memory, PipeLayout layout, Quota quota, LinkTerms terms, SimulatedEnvironment environment) {
        super(environment);
        this.memory = memory;
        pipes = new PipeLink(this, terms, this, layout, memory, this, quota, null);
        reactorsMap = new ReadyMap(pipes, LinkStream.REACTOR);
        setsMap = new ReadyMap(pipes, SETS_BELL);
        setsMap.beginSleep(TOKEN);
    }

    private SimulatedShmLink other() {
        return (SimulatedShmLink) peer;
    }

    @Override
    public PipeLink link() {
        return pipes;
    }

    @Override
    public boolean deliver() {
        if (!bellsInFlight.isEmpty()) {
            int bell = bellsInFlight.removeFirst();
            other().isReactorRung |= bell == LinkStream.REACTOR;
            other().isSetRung |= bell == SETS_BELL;
            return true;
        }
        if (isClosed() && !other().hasPeerLetGo) {
            other().hasPeerLetGo = true;
            return true;
        }
        return false;
    }

    @Override
    public void await(LinkStream stream, int event, Waiter waiter, Runnable wake) {
        stream.onWake(wake);
        switch (waiter) {
            case THREAD -> {
                stream.arm(event, LinkStream.NO_BELL, true);
                futexes.put(PipeLink.wishIndex(new Sleeper(event), stream), wake);
            }
            case EPOLL_SET -> stream.arm(event, SETS_BELL, false);
            case REACTOR -> stream.arm(event, LinkStream.REACTOR, false);
        }
    }

    @Override
    public boolean owesNoWakeUp() {
        return !isWoken() && other().bellsInFlight.isEmpty() && !hasLostBells && !peer.isClosed();
    }

    /** Shared memory can't break. An error can lose a bell, and an end can stop using the link. */
    @Override
    public void breakDown(boolean failsHere, boolean failsAtPeer) {
        for (SimulatedShmLink end : List.of(this, other())) {
            end.bellsInFlight.clear();
            end.hasLostBells = true;
        }
        if (failsHere) {
            retire();
        }
        if (failsAtPeer) {
            peer.retire();
        }
    }

    @Override
    boolean isWoken() {
        return isReactorRung || isSetRung || hasPeerLetGo;
    }

    @Override
    void look() {
        isReactorRung = false;
        reactorsMap.beginSleep(TOKEN);
        reactorsMap.poll();
        if (isSetRung || (hasLostBells && setsMap.hasMarks())) {
            isSetRung = false;
            setsMap.beginSleep(TOKEN);
            setsMap.poll();
        }
        if (hasPeerLetGo) {
            pipes.fail(FallbackCause.of(Reason.LINK_FAILED));
        }
    }

    @Override
    void closeChannel(boolean isKilled) {
        pipes.release();
    }

    @Override
    public void wakeSleeper(int index) {
        Runnable sleeper = other().futexes.remove(index);
        if (sleeper != null) {
            sleeper.run();
        }
    }

    @Override
    public void ring(int bell, int token) {
        forbid(isClosed(), "use after close");
        environment.faultPoint.run();
        bellsInFlight.addLast(bell);
    }

    @Override
    public void discard(int index, int length) {
        discardedBytes += length;
        memory.put(index, new byte[length]);
    }

    @Override
    public LinkKind kind() {
        return LinkKind.SHM;
    }

    @Override
    public LinkInfo info() {
        return new LinkInfo("", 0);
    }

    @Override
    public void close() {}
}
