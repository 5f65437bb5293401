package io.rdmasock.core.link.simulation;

import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.link.pipe.FakeLink;
import io.rdmasock.core.link.pipe.PipeLayout;
import io.rdmasock.core.wire.ControlFrame;
import io.rdmasock.core.wire.FrameType;
import io.rdmasock.core.wire.Resume;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Two processes, the links between them, and their joins. */
public final class SimulatedPeers {
    public final LinkKind kind;
    public final SimulatedEnvironment environment;

    /** The connector's end of each link so far. */
    public final List<SimulatedLink> links = new ArrayList<>();

    // These hold for the links that are opened from now on.
    public LinkLayout frameLayout = SimulatedQueuePair.TINY;
    public PipeLayout pipeLayout = SimulatedShmLink.TINY;
    public Quota blocks = new Quota(1L << 40);
    public long eagerLimit = LinkTerms.OWN_EAGER_LIMIT;
    public boolean sharesLinks = true;
    public boolean prefersSmallGrants;
    public boolean completesOnArrival = true;

    /** Whether the device also works in the middle of a call. */
    public boolean deliversMeanwhile = true;

    private final Random random;
    private final List<Joiner> joiners = new ArrayList<>();
    private final List<Runnable> answers = new ArrayList<>();
    private final List<Runnable> atConnectorsDeath = new ArrayList<>();
    private final List<Runnable> atListenersDeath = new ArrayList<>();
    private boolean isConnectorPaused;
    private boolean isConnectorDead;

    /** A connection that joins. Each end gets its stream or, at the connector only, null for a refusal. */
    public record Joiner(
            BooleanSupplier isAccepted, Consumer<LinkStream> atConnector, Consumer<LinkStream> atListener) {}

    public SimulatedPeers(long seed, LinkKind kind) {
        this.kind = kind;
        random = new Random(new SplittableRandom(~seed).nextLong());
        environment = new SimulatedEnvironment(random);
    }

    /** With the sizes that ship. */
    public static SimulatedPeers fullSize(LinkKind kind) {
        SimulatedPeers peers = new SimulatedPeers(1, kind);
        peers.frameLayout = LinkLayout.RDMA;
        peers.pipeLayout = SimulatedShmLink.FULL_SIZE;
        return peers;
    }

    /** Draws the limits, which otherwise are those of a process with memory to spare. */
    public SimulatedPeers varyLimits() {
        prefersSmallGrants = random.nextInt(3) == 0;
        completesOnArrival = random.nextInt(5) != 0;
        eagerLimit = random.nextBoolean() ? LinkTerms.OWN_EAGER_LIMIT : random.nextInt(200);
        blocks = random.nextBoolean() ? blocks : new Quota((long) random.nextInt(40) * pipeLayout.blockBytes());
        environment.maxQueuedBytes = random.nextInt(3) == 0 ? random.nextInt(3000) : Long.MAX_VALUE;
        return this;
    }

    /** The newest link, or a new one if that takes no stream. */
    public SimulatedLink current() {
        return !links.isEmpty() && newest().takesStreams() ? newest() : openLink();
    }

    public SimulatedLink newest() {
        return links.get(links.size() - 1);
    }

    /** The connector's end of the newest link. */
    public SimulatedQueuePair queuePair() {
        return ((SimulatedRdmaLink) newest()).queuePair;
    }

    public SimulatedLink openLink() {
        SimulatedLink connector;
        if (kind == LinkKind.SHM) {
            ByteBuffer memory = FakeLink.allocate(pipeLayout);
            connector = new SimulatedShmLink(memory, pipeLayout, blocks, terms(true), environment);
            connector.peer = new SimulatedShmLink(memory, pipeLayout, blocks, terms(false), environment);
        } else {
            SimulatedQueuePair pair = SimulatedQueuePair.connect(
                    new SimulatedQueuePair(frameLayout, environment), new SimulatedQueuePair(frameLayout, environment));
            for (SimulatedQueuePair end : List.of(pair, pair.peer)) {
                end.worksMeanwhile = () -> deliversMeanwhile && random.nextInt(4) == 0;
                end.prefersSmallGrants = prefersSmallGrants;
                end.completesOnArrival = completesOnArrival;
            }
            connector = new SimulatedRdmaLink(pair, terms(true), environment);
            connector.peer = new SimulatedRdmaLink(pair.peer, terms(false), environment);
        }
        connector.peer.peer = connector;
        connector.peer.acceptor = this::answer;
        links.add(connector);
        return connector;
    }

    private LinkTerms terms(boolean isConnector) {
        return new LinkTerms(isConnector, sharesLinks, eagerLimit, environment);
    }

    /** The joiner's number stands for the client's port. */
    public void join(SimulatedLink link, Joiner joiner) {
        LinkStream stream = link.link().open();
        boolean[] isSettled = {false};
        Runnable takeAnswer = () -> isSettled[0] = isSettled[0] || takeAnswer(stream, joiner);
        stream.onNews(() -> answers.add(takeAnswer));
        joiners.add(joiner);
        try {
            stream.sendControl(FrameType.JOIN, joiners.size() - 1);
        } catch (InjectedError error) {
            isSettled[0] = true;
            stream.close();
            joiner.atConnector().accept(null);
        }
        if (!sharesLinks) {
            link.retire();
        }
    }

    private void answer(LinkStream stream) {
        ControlFrame join = new ControlFrame();
        forbid(!stream.takeControl(join) && stream.failure() == null, "a stream without a join");
        Joiner joiner = join.type() == FrameType.JOIN ? joiners.get((int) join.first()) : null;
        try {
            if (joiner == null || !joiner.isAccepted().getAsBoolean()) {
                stream.reject(Reason.UNKNOWN_CONNECTION);
                return;
            }
            stream.sendControl(FrameType.JOINED, 1);
        } catch (InjectedError error) {
            stream.close();
            return;
        }
        joiner.atListener().accept(stream);
    }

    private static boolean takeAnswer(LinkStream stream, Joiner joiner) {
        ControlFrame answer = new ControlFrame();
        boolean hasAnswer = stream.takeControl(answer);
        if (hasAnswer && answer.type() == FrameType.JOINED) {
            joiner.atConnector().accept(stream);
        } else if (hasAnswer || stream.failure() != null) {
            close(stream);
            joiner.atConnector().accept(null);
        } else {
            return false;
        }
        return true;
    }

    /** A close that throws is repeated. */
    public static void close(LinkStream stream) {
        try {
            stream.close();
        } catch (InjectedError error) {
            stream.close();
        }
    }

    /** Joins a stream that has proved nothing, and returns its direction from the connector. */
    public Flow joinUnproven(SimulatedLink link) {
        LinkStream[] ends = new LinkStream[2];
        join(link, new Joiner(() -> true, stream -> ends[0] = stream, stream -> ends[1] = stream));
        quiesce();
        return new Flow(ends[0], ends[1]);
    }

    /** Joins a stream that may carry payload both ways, and returns its direction from the connector. */
    public Flow join() {
        Flow flow = joinUnproven(current());
        for (LinkStream end : List.of(flow.writer, flow.reader)) {
            end.expectPayload();
            end.allowWrites();
            end.limitWindow(Resume.MAX_REPLAY_BYTES);
        }
        return flow;
    }

    /** Carries one request or bell, or has the receiving end's reactor work. Returns whether there was any to do. */
    public boolean advance(boolean fromConnector) {
        if (!fromConnector && !answers.isEmpty() && !isConnectorDead && !isConnectorPaused) {
            answers.remove(0).run();
            return true;
        }
        boolean servesFirst = random.nextBoolean();
        for (int i = 0; i < links.size(); i++) {
            SimulatedLink sender = fromConnector ? links.get(i) : links.get(i).peer;
            if ((servesFirst && sender.peer.serve()) || sender.deliver() || (!servesFirst && sender.peer.serve())) {
                return true;
            }
        }
        return false;
    }

    public void quiesce() {
        for (int round = 0; advance(true) || advance(false); round++) {
            forbid(round == 10_000_000, "the links never come to rest");
        }
    }

    /** Lets this much time pass. */
    public void pass(long millis) {
        for (long left = millis; left > 0; left--) {
            environment.now += TimeUnit.MILLISECONDS.toNanos(1);
            quiesce();
        }
    }

    /** Stops the reactor of one process, or lets it go on. Its device works all the same. */
    public void pause(boolean connector, boolean isPaused) {
        isConnectorPaused = connector ? isPaused : isConnectorPaused;
        links.forEach(link -> (connector ? link : link.peer).isPaused = isPaused);
    }

    public void atDeath(boolean ofConnector, Runnable action) {
        (ofConnector ? atConnectorsDeath : atListenersDeath).add(action);
    }

    /** Ends a process as kill -9 does. */
    public void kill(boolean connector) {
        isConnectorDead |= connector;
        (connector ? atConnectorsDeath : atListenersDeath).forEach(Runnable::run);
        links.forEach(link -> (connector ? link : link.peer).kill());
    }

    /** For when all connections are over. */
    public void assertNothingLeaks() {
        quiesce();
        for (SimulatedLink link : links) {
            link.link().fail(FallbackCause.of(Reason.IDLE));
            link.peer.link().fail(FallbackCause.of(Reason.IDLE));
        }
        quiesce();
        assertThat(links).as("links with an open stream").allMatch(link -> link.isClosed() && link.peer.isClosed());
        assertThat(environment.chunksOut()).as("leaked chunks").isZero();
        assertThat(environment.queuedBytes).as("the count of queued bytes").isZero();
        assertThat(blocks.used()).as("the quota of blocks").isZero();
    }
}
