package io.rdmasock.core.protocol;

import static io.rdmasock.core.link.simulation.Checks.forbid;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.link.simulation.SimulatedPeers;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.IntFunction;

/** Two applications that write, read and end as a seed tells them, while a fault strikes at chosen steps. */
final class Scenario {
    private static final int MAX_STEPS = 3_000_000;
    private static final int MAX_HEAD_START = 400;

    enum Fault {
        NONE,
        SILENT_CUT,
        ERROR_AT_CLIENT,
        ERROR_AT_SERVER,
        ERROR_AT_BOTH,
        CLIENT_LEAVES,
        SERVER_LEAVES,
        LONG_PAUSE,
        CLIENT_PAUSES,
        SERVER_PAUSES,
        CLIENT_SHUTS_DOWN,
        SERVER_SHUTS_DOWN,
        CLIENT_CLOSES,
        SERVER_CLOSES,
        CLIENT_KILLED,
        SERVER_KILLED
    }

    final Simulation world;

    private final Random random;
    private final int leastShift;
    private final App[] apps;
    private final int[] weights = new int[Simulation.BACKGROUND_CHOICES + 4];

    private int totalWeight;
    private int steps;
    private boolean hasVanished;

    /** The steps for which the agents are alone, so that even the shortest runs reach each stage of a move. */
    private final int headStart;

    Scenario(long seed, LinkKind kind, int maxBytes) {
        this(new Simulation(seed, new SimulatedPeers(seed, kind).varyLimits()), maxBytes);
        world.peers.sharesLinks = random.nextBoolean();
    }

    Scenario(Simulation world, int maxBytes) {
        this(world, maxBytes, 0);
    }

    /** @param leastShift the applications' longest calls are at least two to this power */
    Scenario(Simulation world, int maxBytes, int leastShift) {
        this.leastShift = leastShift;
        this.world = world;
        world.varySockets();
        random = world.random;
        headStart = random.nextBoolean() ? 0 : random.nextInt(MAX_HEAD_START);
        apps = new App[] {new App(world.client, maxBytes), new App(world.server, maxBytes)};
        apps[0].other = apps[1];
        apps[1].other = apps[0];
    }

    /** Runs to the end, and checks it. */
    void run(IntFunction<Fault> faultAtStep) {
        world.offer();
        int idleSteps = 0;
        for (int step = 0; !isOver(); step++) {
            forbid(step == MAX_STEPS, "the connection never ends");
            idleSteps = step(faultAtStep.apply(step)) ? 0 : idleSteps + 1;
            world.environment.now += idleSteps > 100 ? 5_000_000 : 2_000;
            for (App app : apps) {
                if (app.vanishes && app.end.gone && !hasVanished) {
                    hasVanished = true;
                    world.kill(app.end);
                }
            }
        }
        checkApplications();
        if (!hasKilled() && !hasVanished) {
            world.peers.assertNothingLeaks();
        }
    }

    boolean isOver() {
        return world.client.gone && world.server.gone;
    }

    /** Returns whether anything happened. */
    boolean step(Fault fault) {
        if (steps++ % 200 == 0) {
            // Uneven weights make one party slow for a while, which is how rare orders come about.
            Arrays.setAll(weights, i -> 1 << random.nextInt(6));
            totalWeight = Arrays.stream(weights).sum();
            world.offer();
        }
        for (App app : apps) {
            app.goOnIfDue();
        }
        strike(fault);
        return act(pick());
    }

    void checkApplications() {
        world.closeUnattachedLinks();
        for (App app : apps) {
            app.goOnIfDue();
            app.check();
        }
    }

    boolean hasKilled() {
        return world.client.killed || world.server.killed;
    }

    private int pick() {
        int ticket = random.nextInt(totalWeight);
        int choice = 0;
        while (ticket >= weights[choice]) {
            ticket -= weights[choice++];
        }
        return choice;
    }

    private boolean act(int choice) {
        if (choice >= 4) {
            return world.background(choice - 4);
        }
        App app = apps[choice / 2];
        return steps > headStart
                && !app.end.closed
                && !app.end.isPaused
                && (choice % 2 == 0 ? app.writeOrEnd() : app.read());
    }

    private void strike(Fault fault) {
        switch (fault) {
            case NONE -> {}
            case SILENT_CUT -> world.breakLink(0);
            case ERROR_AT_CLIENT -> world.breakLink(1);
            case ERROR_AT_SERVER -> world.breakLink(2);
            case ERROR_AT_BOTH -> world.breakLink(3);
            case CLIENT_LEAVES -> apps[0].leave();
            case SERVER_LEAVES -> apps[1].leave();
            case LONG_PAUSE -> world.environment.now += TimeUnit.SECONDS.toNanos(4);
            case CLIENT_PAUSES -> apps[0].pause();
            case SERVER_PAUSES -> apps[1].pause();
            case CLIENT_SHUTS_DOWN -> apps[0].stopWriting();
            case SERVER_SHUTS_DOWN -> apps[1].stopWriting();
            case CLIENT_CLOSES -> apps[0].closeEarly();
            case SERVER_CLOSES -> apps[1].closeEarly();
            case CLIENT_KILLED -> apps[0].kill();
            case SERVER_KILLED -> apps[1].kill();
        }
    }

    private final class App {
        final SimulatedPeer end;
        final int maxWrite = 1 << Math.max(leastShift, random.nextInt(13));
        final int maxRead = 1 << Math.max(leastShift - 3, 2 + random.nextInt(11));

        /** Whether it closes once it has all that it expects, rather than shutting down and reading to the end. */
        final boolean closesByCount = random.nextBoolean();

        /** Whether its process ends as soon as its close is done. */
        final boolean vanishes = random.nextInt(4) == 0;

        App other;
        long toWrite;
        long pausedUntil;
        boolean rude;

        /** Whether it was killed while shared memory had all that it had written. */
        boolean wasKilledInPipe;

        /** What the other end had put on TCP by then, if none of that was left to draw a reset, and no byte was private. */
        long othersTcpBytes = -1;

        App(SimulatedPeer end, int maxBytes) {
            this.end = end;
            toWrite = random.nextInt(8) == 0 ? 0 : random.nextInt(Math.min(maxBytes, maxWrite * 300));
        }

        boolean writeOrEnd() {
            if ((end.written < toWrite && !end.writeFailed) || end.isInWrite()) {
                return end.write((int) Math.min(toWrite - end.written, 1 + random.nextInt(maxWrite)));
            }
            if (end.sawEnd || end.readFailed || (closesByCount && end.read == other.toWrite)) {
                end.close();
                return true;
            }
            if (!closesByCount && !end.outputShut) {
                end.shutdownOutput();
                return true;
            }
            return false;
        }

        boolean read() {
            return !end.sawEnd && !end.readFailed && end.read(1 + random.nextInt(maxRead));
        }

        void pause() {
            if (!end.gone && !end.isPaused) {
                pausedUntil = world.environment.now + TimeUnit.MILLISECONDS.toNanos(1L << random.nextInt(13));
                world.pause(end, true);
            }
        }

        void goOnIfDue() {
            if (end.isPaused && (end.gone || world.environment.now >= pausedUntil)) {
                world.pause(end, false);
            }
        }

        void leave() {
            if (!end.closed) {
                end.leaveLink();
            }
        }

        void stopWriting() {
            if (!end.outputShut && !end.closed) {
                toWrite = end.written;
                end.shutdownOutput();
            }
        }

        void closeEarly() {
            if (!end.closed) {
                toWrite = end.written;
                rude = end.read < other.toWrite;
                end.close();
            }
        }

        void kill() {
            if (!end.gone) {
                boolean isShm = world.peers.kind == LinkKind.SHM;
                wasKilledInPipe = isShm && end.hasLink() && end.protocol.move.step() == MoveSender.Step.MOVED;
                if (isShm
                        && other.end.tcp.isDelivered()
                        && end.tcp.unreadBytes() == 0
                        && end.stream.tcpSendQueueBytes() == 0
                        && !(end.hasLink() && end.protocol.move.step() == MoveSender.Step.COMMITTED)) {
                    othersTcpBytes = other.end.tcp.writtenBytes;
                }
                world.kill(end);
            }
        }

        void check() {
            if (end.sawEnd && !end.writeFailed) {
                assertThat(end.read).as("bytes before a clean end").isEqualTo(other.end.written);
            }
            if (!rude && !end.killed && !end.aborted && !other.rude && !other.end.killed && !other.end.aborted) {
                assertThat(end.readFailed || end.writeFailed).as("an error").isFalse();
                assertThat(end.read).as("bytes read").isEqualTo(other.toWrite);
            }
            if (!rude && !end.killed && !end.aborted) {
                checkAfterKill();
            }
        }

        private void checkAfterKill() {
            boolean endsCleanly = other.end.read == end.written && other.othersTcpBytes == end.tcp.writtenBytes;
            if (other.wasKilledInPipe || endsCleanly) {
                assertThat(end.read).as("bytes of a killed writer").isEqualTo(other.end.written);
            }
            assertThat(endsCleanly && end.readFailed)
                    .as("a reset from a killed peer that had read everything")
                    .isFalse();
        }
    }
}
