package io.rdmasock.core.protocol;

import static io.rdmasock.core.link.simulation.Checks.forbid;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.simulation.Flow;
import io.rdmasock.core.link.simulation.SimulatedEnvironment;
import io.rdmasock.core.link.simulation.SimulatedLink;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import io.rdmasock.core.wire.Commit;
import io.rdmasock.core.wire.Resume;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/** Two streams, their TCP connection and their links, on virtual time, with every choice drawn from one seed. */
final class Simulation {
    static final long SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** What the kernels put into a SYN's timestamp. */
    enum Stamps {
        OWN_OFFSET,
        /** All connections have one offset, and were made in the same millisecond. */
        SHARED_OFFSET,
        NONE
    }

    final Random random;
    final SimulatedEnvironment environment;
    final SimulatedPeer client;
    final SimulatedPeer server;

    final SimulatedPeers peers;

    private final List<Runnable> pendingAttachments = new ArrayList<>();
    private boolean isJoining;
    boolean requiresLinks;
    boolean mayRequireLinks = true;

    /** The only connection between two processes. */
    Simulation(long seed, LinkKind kind) {
        this(seed, new SimulatedPeers(seed, kind));
    }

    Simulation(long seed, SimulatedPeers peers) {
        this(
                seed,
                peers,
                new SplittableRandom(seed).nextBoolean()
                        ? Commit.BYTES + new SplittableRandom(~seed).nextInt(64)
                        : 4096);
    }

    Simulation(long seed, SimulatedPeers peers, int tcpBufferBytes) {
        this.peers = peers;
        random = new Random(new SplittableRandom(seed).nextLong());
        environment = peers.environment;
        StreamConfig config =
                new StreamConfig(peers.eagerLimit, TimeUnit.SECONDS.toNanos(3), TimeUnit.SECONDS.toNanos(60));
        client = new SimulatedPeer(environment, config, tcpBufferBytes, 1_000_000_000);
        server = new SimulatedPeer(environment, config, tcpBufferBytes, 0);
        client.peer = server;
        server.peer = client;
        client.tcp.peer = server.tcp;
        server.tcp.peer = client.tcp;
        client.tcp.faultPoint = () -> environment.faultPoint.run();
        server.tcp.faultPoint = client.tcp.faultPoint;
        peers.atDeath(true, client::onDeath);
        peers.atDeath(false, server::onDeath);
    }

    static Simulation withRoomyTcp(LinkKind kind) {
        return new Simulation(1, new SimulatedPeers(1, kind), 4096);
    }

    /** With links of the sizes that ship, and the least that they count on TCP to take at once. */
    static Simulation fullSize(LinkKind kind) {
        return new Simulation(1, SimulatedPeers.fullSize(kind), (64 << 10) + Resume.BYTES);
    }

    void useStamps(Stamps stamps) {
        long own = Integer.toUnsignedLong(random.nextInt());
        client.tcp.synStamp = stamps == Stamps.OWN_OFFSET ? own : stamps == Stamps.SHARED_OFFSET ? 1 : Tcp.NO_STAMP;
        client.tcp.hasOwnStampOffset = stamps == Stamps.OWN_OFFSET;
        server.tcp.synStamp = client.tcp.synStamp;
    }

    /** Draws the settings of the two sockets, and how their applications write and wait. */
    void varySockets() {
        useStamps(random.nextBoolean() ? Stamps.OWN_OFFSET : random.nextBoolean() ? Stamps.SHARED_OFFSET : Stamps.NONE);
        for (SimulatedPeer end : List.of(client, server)) {
            end.tcp.fixedSendBufferBytes = random.nextInt(3) == 0 ? random.nextInt(1000) : Long.MAX_VALUE;
            end.blocks = random.nextBoolean();
            end.waiter = List.of(SimulatedLink.Waiter.values()).get(random.nextInt(3));
            end.sendsFiles = random.nextInt(4) == 0;
        }
    }

    /** Lets this much time pass, while the applications do nothing. */
    void pass(long millis) {
        for (long left = TimeUnit.MILLISECONDS.toNanos(millis); left > 0; left -= SWEEP_NANOS / 5) {
            environment.now += SWEEP_NANOS / 5;
            quiesce();
        }
    }

    /** Joins a link if both ends would take one. Each end gets its stream at a step of its own. */
    void offer() {
        if (pendingAttachments.isEmpty() && !isJoining && takesLink(client) && takesLink(server)) {
            offerTo(server);
        }
    }

    /** The listener may be another connection's, which has the same addresses. */
    void offerTo(SimulatedPeer listener) {
        boolean accepted = random.nextBoolean();
        boolean required = (random.nextInt(4) == 0 && mayRequireLinks) || requiresLinks;
        isJoining = true;
        peers.join(
                peers.current(),
                new SimulatedPeers.Joiner(
                        () -> takesLink(listener),
                        stream -> {
                            isJoining = false;
                            if (stream != null) {
                                attachLater(client, stream, new LinkParameters(true, accepted, required));
                            }
                        },
                        stream -> attachLater(listener, stream, new LinkParameters(false, true, required))));
    }

    /** Gives both ends their streams, and delivers none of the frames that those send. */
    void attachBothEnds() {
        offer();
        peers.quiesce();
        while (attachOne()) {}
    }

    /** Gives one end a stream on a new link, and returns the stream's other end. */
    LinkStream attachToStranger(SimulatedPeer victim, boolean required) {
        Flow joined = peers.joinUnproven(peers.openLink());
        boolean isConnector = victim.equals(client);
        victim.attach(isConnector ? joined.writer : joined.reader, new LinkParameters(isConnector, true, required));
        return isConnector ? joined.reader : joined.writer;
    }

    /** Nobody would take the step for a connection that is over. */
    private void attachLater(SimulatedPeer end, LinkStream link, LinkParameters parameters) {
        if (client.gone && server.gone) {
            SimulatedPeers.close(link);
        } else {
            pendingAttachments.add(random.nextInt(pendingAttachments.size() + 1), () -> attach(end, link, parameters));
        }
    }

    void closeUnattachedLinks() {
        while (attachOne()) {}
    }

    private static boolean takesLink(SimulatedPeer end) {
        return !end.closed && !end.hasLink() && end.stream.barred() == null;
    }

    private static void attach(SimulatedPeer end, LinkStream link, LinkParameters parameters) {
        if (takesLink(end)) {
            end.attach(link, parameters);
        } else if (!((SimulatedLink) link.link.waits).isClosed()) {
            SimulatedPeers.close(link);
        }
    }

    /** One of the things that happen without the applications. Returns whether it did anything. */
    boolean background(int choice) {
        return switch (choice) {
            case 0 -> client.tcp.deliver(1 + random.nextInt(random.nextBoolean() ? 20 : 5000));
            case 1 -> server.tcp.deliver(1 + random.nextInt(random.nextBoolean() ? 20 : 5000));
            case 2 -> peers.advance(true);
            case 3 -> peers.advance(false);
            case 4 -> client.serve();
            case 5 -> server.serve();
            default -> attachOne();
        };
    }

    static final int BACKGROUND_CHOICES = 7;

    private boolean attachOne() {
        if (pendingAttachments.isEmpty()) {
            return false;
        }
        pendingAttachments.remove(0).run();
        return true;
    }

    /** Runs the background until nothing is left to do at this instant. */
    void quiesce() {
        boolean busy = true;
        for (int round = 0; busy; round++) {
            forbid(round == 10_000_000, "the agents never come to rest");
            busy = false;
            for (int choice = 0; choice < BACKGROUND_CHOICES; choice++) {
                busy |= background(choice);
            }
        }
    }

    /** Opens a link and moves both directions onto it. */
    Simulation moved() {
        offer();
        quiesce();
        if ((client.stream.flags() & server.stream.flags() & StreamFlags.FAST_PATH) == 0) {
            // A direction that has carried bytes first waits for a sample.
            pass(50);
        }
        forbid((client.stream.flags() & server.stream.flags() & StreamFlags.FAST_PATH) == 0, "the stream did not move");
        return this;
    }

    /** Breaks the newest link: without a word, or with an error at one end or both. */
    void breakLink(int how) {
        if (peers.links.isEmpty()) {
            return;
        }
        peers.newest().breakDown((how & 1) != 0, (how & 2) != 0);
        // Shared memory can't fail under a stream, so an end with an error leaves by itself.
        for (SimulatedPeer end : List.of(client, server)) {
            if (peers.kind == LinkKind.SHM && (how & (end.equals(client) ? 1 : 2)) != 0 && !end.closed) {
                end.leaveLink();
            }
        }
    }

    /** Ends the process of this end, and so all its connections, as kill -9 does. */
    void kill(SimulatedPeer end) {
        peers.kill(end.equals(client));
    }

    /** Stops the process of this end as SIGSTOP does, or lets it go on. */
    void pause(SimulatedPeer end, boolean isPaused) {
        end.isPaused = isPaused;
        peers.pause(end.equals(client), isPaused);
    }
}
