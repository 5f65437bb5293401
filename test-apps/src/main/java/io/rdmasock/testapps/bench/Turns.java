package io.rdmasock.testapps.bench;

import io.rdmasock.testapps.e2e.Child;
import io.rdmasock.testapps.e2e.Gates;
import io.rdmasock.testapps.e2e.Host;
import io.rdmasock.testapps.e2e.Pair;
import io.rdmasock.testapps.e2e.Place;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * A pair of programs that is warmed up once and then runs only during its turns; between them it is stopped by a
 * signal. So contenders can follow each other within a second, which is about as long as this machine stays the same.
 */
final class Turns implements Contender.Meter {
    private static final Pattern WINDOW = Pattern.compile("(?m)^window (\\d+) (\\d+) (\\d+) (\\d+)\n");
    /** The first has the pause in it, and the second the refilling of the caches. */
    private static final int SKIPPED_WINDOWS = 2;

    private static final int MEASURED_WINDOWS = 2;
    private static final int WARMING_WINDOWS = 10;
    private static final double MAX_TCP_SHARE = 0.05;

    private final Programs programs;
    private final Work work;
    private final Gates gates;
    private final Pair pair;
    private final Child counting;
    private final Function<Turn, Sample> figure;
    private long warmMillisLeft;

    /** What the measured windows of one turn held. The times are those of the last. */
    record Turn(double perSecond, long medianNanos, long p99Nanos, double busyCores) {}

    /** A program, and the payload of each thing that it counts. */
    record Work(Class<?> main, int bytesPerCount) {}

    Turns(Programs programs, Work work, Function<Pair, Child> counter, Function<Turn, Sample> figure)
            throws IOException {
        this.work = work;
        this.programs = programs;
        this.figure = figure;
        gates = new Gates(programs.serving());
        pair = programs.with("series", "millis=" + programs.pace().windowMillis(), gates.argument())
                .start(work.main());
        counting = counter.apply(pair);
        counting.value("window");
        warmMillisLeft = programs.pace().warmMillis();
        signal("STOP");
    }

    @Override
    public boolean warmUp() throws IOException {
        if (warmMillisLeft == 0) {
            return false;
        }
        long millis = Math.min(warmMillisLeft, WARMING_WINDOWS * programs.pace().windowMillis());
        warmMillisLeft -= millis;
        signal("CONT");
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(millis));
        signal("STOP");
        return true;
    }

    @Override
    public Sample take() throws IOException {
        int first = windows().size() + SKIPPED_WINDOWS;
        long cpuBefore = cpuNanos();
        long tcpBefore = tcpBytes();
        signal("CONT");
        long start = System.nanoTime();
        // Asleep for most of it, since looking at the output takes a core from the programs.
        LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(
                (SKIPPED_WINDOWS + MEASURED_WINDOWS - 1) * programs.pace().windowMillis()));
        counting.awaitThat("ended its turn", () -> windows().size() >= first + MEASURED_WINDOWS);
        signal("STOP");
        double busyCores = (cpuNanos() - cpuBefore) / (double) (System.nanoTime() - start);
        List<MatchResult> measured = windows().subList(first, first + MEASURED_WINDOWS);
        long count = measured.stream().mapToLong(window -> field(window, 1)).sum();
        long nanos = measured.stream().mapToLong(window -> field(window, 2)).sum();
        long onTcp = tcpBytes() - tcpBefore;
        if (programs.link() != null && onTcp > MAX_TCP_SHARE * count * work.bytesPerCount()) {
            throw new IOException("TCP carried " + onTcp + " bytes in a turn of "
                    + pair.client().folder());
        }
        MatchResult last = measured.get(MEASURED_WINDOWS - 1);
        return figure.apply(new Turn(count * 1e9 / nanos, field(last, 3), field(last, 4), busyCores));
    }

    private List<MatchResult> windows() throws IOException {
        return WINDOW.matcher(counting.out()).results().toList();
    }

    private static long field(MatchResult window, int group) {
        return Long.parseLong(window.group(group));
    }

    /** Where the kernel has no count of these programs alone, the agents' reports are the only proof. */
    private long tcpBytes() throws IOException {
        return programs.serving() instanceof Host host && host.isIsolated() ? host.loopbackBytes() : 0;
    }

    private long cpuNanos() throws IOException {
        return cpuNanos(programs.serving(), pair.server()) + cpuNanos(programs.calling(), pair.client());
    }

    private static long cpuNanos(Place place, Child end) throws IOException {
        return place.shell("cut -d' ' -f1 /proc/" + end.pid() + "/task/*/schedstat")
                .lines()
                .mapToLong(Long::parseLong)
                .sum();
    }

    private void signal(String name) throws IOException {
        if (programs.serving().equals(programs.calling())) {
            programs.serving()
                    .shell("kill -" + name + " " + pair.server().pid() + " "
                            + pair.client().pid());
        } else {
            pair.server().signal(name);
            pair.client().signal(name);
        }
    }

    @Override
    public void finish() throws IOException {
        signal("CONT");
        gates.open("end");
        programs.finish(pair);
    }
}
