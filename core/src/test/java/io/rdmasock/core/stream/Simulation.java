package io.rdmasock.core.stream;

import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.MoveReceiver;
import io.rdmasock.core.link.Geometry;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;

/** Two streams, their TCP connection and their links, on virtual time, with every choice drawn from one seed. */
final class Simulation {
    static final long SWEEP_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    final Random random;
    final SimulatedHost host;
    final SimulatedPeer client;
    final SimulatedPeer server;

    /** The client's end of each link so far. */
    final List<SimulatedLink> links = new ArrayList<>();

    private final List<Runnable> pendingAttachments = new ArrayList<>();

    private final Geometry geometry;

    Simulation(long seed) {
        this(seed, SimulatedLink.TINY);
    }

    Simulation(long seed, Geometry geometry) {
        this.geometry = geometry;
        random = new Random(new SplittableRandom(seed).nextLong());
        host = new SimulatedHost(random);
        long eagerLimit =
                !geometry.equals(SimulatedLink.TINY) || random.nextBoolean() ? Tuning.ONE_FRAME : random.nextInt(200);
        Tuning tuning = new Tuning(eagerLimit, TimeUnit.SECONDS.toNanos(3), TimeUnit.SECONDS.toNanos(60));
        int tcpBufferBytes = random.nextBoolean() ? MoveReceiver.COMMIT_BYTES + random.nextInt(64) : 4096;
        client = new SimulatedPeer(host, tuning, tcpBufferBytes, 1_000_000_000);
        server = new SimulatedPeer(host, tuning, tcpBufferBytes, 0);
        client.peer = server;
        server.peer = client;
        client.tcp.peer = server.tcp;
        server.tcp.peer = client.tcp;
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
        SimulatedLink link = SimulatedLink.pair(geometry);
        link.arrivesMeanwhile = () -> random.nextInt(4) == 0;
        link.peer.arrivesMeanwhile = link.arrivesMeanwhile;
        links.add(link);
        Answer answer = random.nextBoolean() ? Answer.READY : Answer.PENDING;
        boolean required = random.nextInt(4) == 0;
        pendingAttachments.add(() -> attach(client, link, new Terms(true, answer, required)));
        pendingAttachments.add(() -> attach(server, link.peer, new Terms(false, answer, required)));
        Collections.shuffle(pendingAttachments, random);
    }

    private static boolean takesLink(SimulatedPeer end) {
        return !end.closed && end.stream.mayLink();
    }

    private static void attach(SimulatedPeer end, SimulatedLink link, Terms terms) {
        if (takesLink(end)) {
            end.attach(link, terms);
        } else {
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
        forbid((client.stream.signals() & server.stream.signals() & Signals.CALM) == 0, "the stream did not move");
        return this;
    }

    /** Breaks the newest link: without a word, or with an error at one end or both. */
    void breakLink(int how) {
        if (links.isEmpty()) {
            return;
        }
        SimulatedLink link = links.get(links.size() - 1);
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
