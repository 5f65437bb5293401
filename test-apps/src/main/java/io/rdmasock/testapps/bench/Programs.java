package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.apps.Bandwidth;
import io.rdmasock.testapps.apps.Latency;
import io.rdmasock.testapps.apps.OneRequest;
import io.rdmasock.testapps.e2e.Child;
import io.rdmasock.testapps.e2e.Jvm;
import io.rdmasock.testapps.e2e.Pair;
import io.rdmasock.testapps.e2e.Place;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Measures the JDK programs of the apps package, each end in a JVM of its own. */
record Programs(
        Place serving,
        Place calling,
        Jvm server,
        Jvm client,
        @Nullable String link,
        List<String> arguments) {
    private static final double GIB = 1 << 30;

    /** With the agent at both ends. A run fails unless this link carried its bytes. */
    static Programs linked(Place serving, Place calling, Jvm jvm, String link) {
        return new Programs(serving, calling, jvm, jvm, link, List.of());
    }

    static Programs onTcp(Place place, Jvm server, Jvm client) {
        return new Programs(place, place, server, client, null, List.of());
    }

    Programs with(String... more) {
        List<String> all = new ArrayList<>(arguments);
        Collections.addAll(all, more);
        return new Programs(serving, calling, server, client, link, all);
    }

    Pair run(Class<?> main) throws IOException {
        List<String> all = new ArrayList<>(arguments);
        all.replaceAll(argument -> argument.equals("unix") ? "unix=socket-" + System.nanoTime() : argument);
        Pair pair = Pair.start(
                        new Pair.Side(serving, server),
                        new Pair.Side(calling, client),
                        main,
                        all.toArray(String[]::new))
                .succeed();
        if (link != null && pair.client().report().share(link) < 0.8) {
            throw new IOException(
                    link + " did not carry the bytes of " + pair.client().folder());
        }
        return pair;
    }

    /** Microseconds a round trip. */
    Contender latency(String name) {
        return new Contender(name, () -> {
            Child end = run(Latency.class).client();
            return new Sample(end.number("medianNanos") / 1e3, end.number("p99Nanos") / 1e3, Double.NaN);
        });
    }

    /** In units of {@code bytesPerUnit} a second, as the receiver saw it. */
    Contender bandwidth(String name, double bytesPerUnit) {
        return new Contender(name, () -> {
            Pair pair = run(Bandwidth.class);
            double cpu = 0;
            for (Child end : pair.both()) {
                cpu += end.number("cpuNanos") / 1e9 / (end.number("count") / GIB);
            }
            return new Sample(perSecond(pair.server()) / bytesPerUnit, Double.NaN, cpu);
        });
    }

    /** Thousands of the program's operations a second. */
    Contender rate(String name, Class<?> main) {
        return new Contender(name, () -> Sample.of(perSecond(run(main).client()) / 1e3));
    }

    Contender startup(String name) {
        return new Contender(
                name,
                () -> Sample.of((double) with("warmMillis=0", "millis=0")
                        .run(OneRequest.class)
                        .server()
                        .number("startupMillis")));
    }

    private static double perSecond(Child end) throws IOException {
        return end.number("count") * 1e9 / end.number("nanos");
    }
}
