package io.rdmasock.core.link.simulation;

import static io.rdmasock.core.link.pipe.FakeLink.SETS_BELL;
import static io.rdmasock.core.link.simulation.Checks.forbid;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.Sleeper;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.link.pipe.PipeLayout;
import io.rdmasock.core.link.pipe.PipeLink;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Drives a {@link FakeLink} with simulated futexes, and with bells that travel only when told to. */
public final class SimulatedShmLink extends SimulatedLink {
    public static final PipeLayout TINY = new PipeLayout(8, 48, 200, 128);

    /** The shipping sizes, for a few streams. One of them can fill its whole window. */
    public static final PipeLayout FULL_SIZE =
            new PipeLayout(4, PipeLayout.SHM.homeBytes(), 340, PipeLayout.SHM.blockBytes());

    public final ByteBuffer memory;
    public final FakeLink fake;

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
        fake = new FakeLink(memory, layout, quota, terms, this) {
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
        };
    }

    private SimulatedShmLink other() {
        return (SimulatedShmLink) peer;
    }

    @Override
    public PipeLink link() {
        return fake.pipes;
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
        fake.pollReactorsMap();
        if (isSetRung || (hasLostBells && fake.hasMarksForSet())) {
            isSetRung = false;
            fake.pollAsSet();
        }
        if (hasPeerLetGo) {
            link().fail(FallbackCause.of(Reason.LINK_FAILED));
        }
    }

    @Override
    void closeChannel(boolean isKilled) {
        link().release();
    }
}
