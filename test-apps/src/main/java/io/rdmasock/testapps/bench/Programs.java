package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The JDK programs of the apps package, each end in a JVM of its own. The candidates here are warmed up first. */
record Programs(
        TestHost serverHost,
        TestHost clientHost,
        Jvm server,
        Jvm client,
        @Nullable String link,
        double minLinkShare,
        Pace pace,
        List<String> arguments) {
    static final int ROUND_TRIP_BYTES = 128;

    private static final double MIN_LINK_SHARE = 0.8;

    /** How long the programs warm up, and how long each window of a turn is. */
    record Pace(long warmMillis, long windowMillis) {
        static final Pace DEFAULT = new Pace(1500, 100);
    }

    Programs(
            TestHost serverHost,
            TestHost clientHost,
            Jvm server,
            Jvm client,
            @Nullable String link,
            Pace pace,
            List<String> arguments) {
        this(serverHost, clientHost, server, client, link, MIN_LINK_SHARE, pace, arguments);
    }

    /** Programs with the agent at both ends. A run fails unless the named kind of link carried its bytes. */
    static Programs linked(TestHost serverHost, TestHost clientHost, Jvm jvm, String link) {
        return new Programs(serverHost, clientHost, jvm, jvm, link, Pace.DEFAULT, List.of());
    }

    static Programs onTcp(TestHost testHost, Jvm server, Jvm client) {
        return new Programs(testHost, testHost, server, client, null, Pace.DEFAULT, List.of());
    }

    Programs with(String... more) {
        List<String> all = new ArrayList<>(arguments);
        Collections.addAll(all, more);
        return new Programs(serverHost, clientHost, server, client, link, minLinkShare, pace, all);
    }

    Programs flags(String... more) {
        return new Programs(
                serverHost, clientHost, server.flags(more), client.flags(more), link, minLinkShare, pace, arguments);
    }

    Programs paced(long warmMillis, long windowMillis) {
        return new Programs(
                serverHost,
                clientHost,
                server,
                client,
                link,
                minLinkShare,
                new Pace(warmMillis, windowMillis),
                arguments);
    }

    /** For connections so short that the bytes before their move to a link are a large part of all. */
    Programs withLinkShare(double atLeast) {
        return new Programs(serverHost, clientHost, server, client, link, atLeast, pace, arguments);
    }

    Pair start(Class<?> main) throws IOException {
        List<String> all = new ArrayList<>(arguments);
        all.replaceAll(argument -> argument.equals("unix") ? "unix=socket-" + System.nanoTime() : argument);
        return Pair.startInTurn(
                new Pair.Side(serverHost, server), new Pair.Side(clientHost, client), main, all.toArray(String[]::new));
    }

    Pair finish(Pair pair) throws IOException {
        pair.succeed();
        if (link != null && pair.client().report().share(link) < minLinkShare) {
            throw new IOException(
                    link + " did not carry the bytes of " + pair.client().folder());
        }
        return pair;
    }

    /** Measures microseconds for each round trip. */
    Candidate latency(String name) {
        return latency(name, Latency.class);
    }

    Candidate latency(String name, Class<?> main) {
        return latency(name, new Turns.Work(main, ROUND_TRIP_BYTES));
    }

    Candidate latency(String name, Turns.Work work) {
        return latency(name, work, Pair::client);
    }

    Candidate latency(String name, Turns.Work work, Function<Pair, Child> timer) {
        return inTurns(
                name,
                work,
                timer,
                turn -> new Sample(turn.medianNanos() / 1e3, turn.p99Micros(), turn.cpuMicrosEach()));
    }

    /** Measures the mean of a program that makes one round trip at a time. */
    Candidate meanLatency(String name, Turns.Work work) {
        return inTurns(
                name,
                work,
                Pair::client,
                turn -> new Sample(1e6 / turn.perSecond(), turn.p99Micros(), turn.cpuMicrosEach()));
    }

    /** Measures the receiver's rate, in units of {@code bytesPerUnit} a second. */
    Candidate bandwidth(String name, double bytesPerUnit) {
        return bandwidth(name, bytesPerUnit, Bandwidth.class, Pair::server);
    }

    Candidate bandwidth(String name, double bytesPerUnit, Class<?> main, Function<Pair, Child> receiver) {
        return inTurns(
                name,
                new Turns.Work(main, 1),
                receiver,
                turn -> Sample.withCpu(turn.perSecond() / bytesPerUnit, turn.cpuSecondsPerGib()));
    }

    /** Measures thousands of the program's operations a second. */
    Candidate rate(String name, Turns.Work work) {
        return inTurns(
                name,
                work,
                Pair::client,
                turn -> new Sample(turn.perSecond() / 1e3, turn.p99Micros(), turn.cpuMicrosEach()));
    }

    private Candidate inTurns(
            String name, Turns.Work work, Function<Pair, Child> counter, Function<Turns.Turn, Sample> figure) {
        return new Candidate(name, () -> new Turns(this, work, counter, figure));
    }
}
