package io.rdmasock.core.protocol;

import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkLayout;
import io.rdmasock.core.wire.Commit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;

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

    /** The client's end of each link so far. */
    final List<SimulatedLink> links = new ArrayList<>();

    private final List<Runnable> pendingAttachments = new ArrayList<>();

    private final LinkLayout layout;

    /** Null if the connection has links of its own. */
    private final SimulatedPeers peers;

    private boolean isJoining;

    boolean prefersSmallGrants;
    boolean requiresLinks;
    boolean mayRequireLinks = true;

    Simulation(long seed) {
        this(seed, SimulatedLink.TINY);
    }

    Simulation(long seed, LinkLayout layout) {
        this(seed, layout, null);
    }

    /** One of several connections between two processes. All its links are sublinks. */
    Simulation(long seed, SimulatedPeers peers) {
        this(seed, SimulatedLink.TINY, peers);
        client.tcp.faultPoint = environment.faultPoint;
        server.tcp.faultPoint = environment.faultPoint;
    }

    private Simulation(long seed, LinkLayout layout, SimulatedPeers peers) {
        this.layout = layout;
        this.peers = peers;
        random = new Random(new SplittableRandom(seed).nextLong());
        environment = peers == null ? new SimulatedEnvironment(random) : peers.environment;
        long eagerLimit = !layout.equals(SimulatedLink.TINY) || random.nextBoolean()
                ? StreamConfig.ONE_FRAME
                : random.nextInt(200);
        StreamConfig config = new StreamConfig(eagerLimit, TimeUnit.SECONDS.toNanos(3), TimeUnit.SECONDS.toNanos(60));
        int tcpBufferBytes = random.nextBoolean() ? Commit.BYTES + random.nextInt(64) : 4096;
        client = new SimulatedPeer(environment, config, tcpBufferBytes, 1_000_000_000);
        server = new SimulatedPeer(environment, config, tcpBufferBytes, 0);
        client.peer = server;
        server.peer = client;
        client.tcp.peer = server.tcp;
        server.tcp.peer = client.tcp;
    }

    static Simulation withRoomyTcp() {
        return LongStream.range(0, 100)
                .mapToObj(Simulation::new)
                .filter(each -> each.client.tcp.bufferBytes > 1000)
                .findFirst()
                .orElseThrow();
    }

    void useStamps(Stamps stamps) {
        long own = Integer.toUnsignedLong(random.nextInt());
        client.tcp.synStamp = stamps == Stamps.OWN_OFFSET ? own : stamps == Stamps.SHARED_OFFSET ? 1 : Tcp.NO_STAMP;
        client.tcp.hasOwnStampOffset = stamps == Stamps.OWN_OFFSET;
        server.tcp.synStamp = client.tcp.synStamp;
    }

    /** Draws the limits, which otherwise are those of a process with memory to spare. */
    void varyLimits() {
        useStamps(random.nextBoolean() ? Stamps.OWN_OFFSET : random.nextBoolean() ? Stamps.SHARED_OFFSET : Stamps.NONE);
        prefersSmallGrants = random.nextInt(3) == 0;
        environment.maxQueuedBytes = random.nextInt(3) == 0 ? random.nextInt(3000) : Long.MAX_VALUE;
        for (SimulatedPeer end : List.of(client, server)) {
            end.tcp.fixedSendBufferBytes = random.nextInt(3) == 0 ? random.nextInt(1000) : Long.MAX_VALUE;
            end.blocks = random.nextBoolean();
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

    /** Has {@code point} run at every allocation, copy and transfer of both ends. */
    void injectAt(Runnable point) {
        environment.faultPoint = point;
        client.tcp.faultPoint = point;
        server.tcp.faultPoint = point;
    }

    /** An assertion cheap enough for every step. */
    static void forbid(boolean happened, String what) {
        if (happened) {
            throw new AssertionError(what);
        }
    }

    /** Opens a link if both ends would take one. Each end gets it at a step of its own. */
    void offer() {
        if (!pendingAttachments.isEmpty() || !takesLink(client) || !takesLink(server)) {
            return;
        }
        if (peers != null) {
            isJoining = isJoining || join();
            return;
        }
        offerTo(server);
    }

    /** The listener may be another connection's, which has the same addresses. */
    void offerTo(SimulatedPeer listener) {
        SimulatedLink link = SimulatedLink.pair(layout);
        link.arrivesMeanwhile = () -> random.nextInt(4) == 0;
        link.peer.arrivesMeanwhile = link.arrivesMeanwhile;
        link.faultPoint = environment.faultPoint;
        link.peer.faultPoint = environment.faultPoint;
        link.prefersSmallGrants = prefersSmallGrants;
        link.peer.prefersSmallGrants = prefersSmallGrants;
        links.add(link);
        boolean accepted = random.nextBoolean();
        boolean required = (random.nextInt(4) == 0 && mayRequireLinks) || requiresLinks;
        pendingAttachments.add(() -> attach(client, link, new LinkParameters(true, accepted, required)));
        pendingAttachments.add(() -> attach(listener, link.peer, new LinkParameters(false, accepted, required)));
        Collections.shuffle(pendingAttachments, random);
    }

    private boolean join() {
        boolean accepted = random.nextBoolean();
        boolean required = random.nextInt(4) == 0;
        return peers.current()
                .join(new SimulatedSharedLink.Joiner(
                        () -> takesLink(server),
                        sublink -> {
                            isJoining = false;
                            if (sublink != null) {
                                attachLater(client, sublink, new LinkParameters(true, accepted, required));
                            }
                        },
                        sublink -> attachLater(server, sublink, new LinkParameters(false, accepted, required))));
    }

    /** Nobody would take the step for a connection that is over. */
    private void attachLater(SimulatedPeer end, Link link, LinkParameters parameters) {
        if (client.gone && server.gone) {
            link.close();
        } else {
            pendingAttachments.add(() -> attach(end, link, parameters));
        }
    }

    void closeUnattachedLinks() {
        while (attachOne()) {}
    }

    private static boolean takesLink(SimulatedPeer end) {
        return !end.closed && !end.hasLink() && end.stream.barred() == null;
    }

    private static void attach(SimulatedPeer end, Link link, LinkParameters parameters) {
        if (takesLink(end)) {
            end.attach(link, parameters);
            return;
        }
        try {
            link.close();
        } catch (InjectedError error) {
            link.close();
        }
    }

    /** One of the things that happen without the applications. Returns whether it did anything. */
    boolean background(int choice) {
        return switch (choice) {
            case 0 -> client.tcp.deliver(1 + random.nextInt(random.nextBoolean() ? 20 : 5000));
            case 1 -> server.tcp.deliver(1 + random.nextInt(random.nextBoolean() ? 20 : 5000));
            case 2 -> deliver(true);
            case 3 -> deliver(false);
            case 4 -> client.serve();
            case 5 -> server.serve();
            default -> attachOne();
        };
    }

    static final int BACKGROUND_CHOICES = 7;

    private boolean deliver(boolean fromClient) {
        if (peers != null) {
            return peers.advance(fromClient);
        }
        for (SimulatedLink link : links) {
            if ((fromClient ? link : link.peer).deliver()) {
                return true;
            }
        }
        return false;
    }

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
        if (client.stream.traffic() == null) {
            // A direction that has carried bytes first waits for a sample.
            pass(50);
        }
        forbid((client.stream.flags() & server.stream.flags() & StreamFlags.FAST_PATH) == 0, "the stream did not move");
        return this;
    }

    /** Breaks the newest link: without a word, or with an error at one end or both. */
    void breakLink(int how) {
        if (links.isEmpty() && peers == null) {
            return;
        }
        SimulatedLink link = peers == null ? links.get(links.size() - 1) : peers.current().connector.link;
        link.cut = true;
        link.peer.cut = true;
        if ((how & 1) != 0) {
            link.fail();
        }
        if ((how & 2) != 0) {
            link.peer.fail();
        }
    }
}
