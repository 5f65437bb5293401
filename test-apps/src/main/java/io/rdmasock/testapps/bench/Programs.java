package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.apps.OneRequest;
import io.rdmasock.testapps.e2e.Child;
import io.rdmasock.testapps.e2e.Footprint;
import io.rdmasock.testapps.e2e.Gates;
import io.rdmasock.testapps.e2e.Jvm;
import io.rdmasock.testapps.e2e.Pair;
import io.rdmasock.testapps.e2e.Place;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.function.ToDoubleBiFunction;
import org.jspecify.annotations.Nullable;

/** Measures the JDK programs of the apps package, each end in a JVM of its own. */
record Programs(
        Place serving,
        Place calling,
        Jvm server,
        Jvm client,
        @Nullable String link,
        Pace pace,
        List<String> arguments) {
    static final int ROUND_TRIP_BYTES = 128;

    private static final double GIB = 1 << 30;
    private static final double MIN_LINK_SHARE = 0.8;
    private static final long REST_NANOS = TimeUnit.SECONDS.toNanos(3);

    /** How long the programs warm up, and how long each window of a turn is. */
    record Pace(long warmMillis, long windowMillis) {
        static final Pace BRISK = new Pace(1500, 100);
    }

    /** With the agent at both ends. A run fails unless this link carried its bytes. */
    static Programs linked(Place serving, Place calling, Jvm jvm, String link) {
        return new Programs(serving, calling, jvm, jvm, link, Pace.BRISK, List.of());
    }

    static Programs onTcp(Place place, Jvm server, Jvm client) {
        return new Programs(place, place, server, client, null, Pace.BRISK, List.of());
    }

    Programs with(String... more) {
        List<String> all = new ArrayList<>(arguments);
        Collections.addAll(all, more);
        return new Programs(serving, calling, server, client, link, pace, all);
    }

    Programs paced(long warmMillis, long windowMillis) {
        return new Programs(serving, calling, server, client, link, new Pace(warmMillis, windowMillis), arguments);
    }

    Pair start(Class<?> main) throws IOException {
        List<String> all = new ArrayList<>(arguments);
        all.replaceAll(argument -> argument.equals("unix") ? "unix=socket-" + System.nanoTime() : argument);
        return Pair.start(
                new Pair.Side(serving, server), new Pair.Side(calling, client), main, all.toArray(String[]::new));
    }

    Pair finish(Pair pair) throws IOException {
        pair.succeed();
        if (link != null && pair.client().report().share(link) < MIN_LINK_SHARE) {
            throw new IOException(
                    link + " did not carry the bytes of " + pair.client().folder());
        }
        return pair;
    }

    /** Microseconds a round trip. */
    Contender latency(String name) {
        return inTurns(
                name,
                new Turns.Work(Latency.class, ROUND_TRIP_BYTES),
                Pair::client,
                turn -> new Sample(turn.medianNanos() / 1e3, turn.p99Nanos() / 1e3, Double.NaN));
    }

    /** In units of {@code bytesPerUnit} a second, as the receiver saw it. */
    Contender bandwidth(String name, double bytesPerUnit) {
        return inTurns(
                name,
                new Turns.Work(Bandwidth.class, 1),
                Pair::server,
                turn -> new Sample(
                        turn.perSecond() / bytesPerUnit, Double.NaN, turn.busyCores() / (turn.perSecond() / GIB)));
    }

    /** Thousands of the program's operations a second. */
    Contender rate(String name, Turns.Work work) {
        return inTurns(name, work, Pair::client, turn -> Sample.of(turn.perSecond() / 1e3));
    }

    private Contender inTurns(
            String name, Turns.Work work, Function<Pair, Child> counter, Function<Turns.Turn, Sample> figure) {
        return new Contender(name, () -> new Turns(this, work, counter, figure));
    }

    Contender startup(String name) {
        Programs brief = with("warmMillis=0", "millis=0");
        return Contender.afresh(
                name,
                () -> Sample.of(
                        (double) finish(brief.start(OneRequest.class)).server().number("startupMillis")));
    }

    /** Of the end that has more. */
    Contender memoryAtRest(String name) {
        return Contender.afresh(name, () -> atRest((before, after) -> after.residentBytes() / (double) (1 << 20)));
    }

    Contender cpuAtRest(String name) {
        return Contender.afresh(
                name, () -> atRest((before, after) -> 100.0 * (after.cpuNanos() - before.cpuNanos()) / REST_NANOS));
    }

    private Sample atRest(ToDoubleBiFunction<Footprint, Footprint> figure) throws IOException {
        Gates gates = new Gates(serving);
        Pair pair = Pair.start(serving, server, Many.class, "open=5000", "rounds=24", gates.argument());
        pair.client().value("resting");
        LockSupport.parkNanos(REST_NANOS);
        List<Footprint> before = List.of(Footprint.of(pair.server()), Footprint.of(pair.client()));
        LockSupport.parkNanos(REST_NANOS);
        List<Footprint> after = List.of(Footprint.of(pair.server()), Footprint.of(pair.client()));
        gates.open("resting");
        pair.succeed();
        if (server.rules() != null && after.get(0).mappings() < 300) {
            throw new IOException("few connections had links");
        }
        return Sample.of(Math.max(
                figure.applyAsDouble(before.get(0), after.get(0)), figure.applyAsDouble(before.get(1), after.get(1))));
    }
}
