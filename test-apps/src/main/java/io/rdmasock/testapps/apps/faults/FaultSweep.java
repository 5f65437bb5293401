package io.rdmasock.testapps.apps.faults;

import io.rdmasock.testapps.apps.Options;
import io.rdmasock.testapps.apps.faults.Outcome.Ending;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Runs a new connection for each N, with a fault at the Nth point that one JVM passes, and checks that the stream is
 * right or reset. That JVM leads, and prints a line that starts with VIOLATION for each broken promise.
 *
 * <p>Arguments: {@code faulty=connector|acceptor}, {@code fault=ALLOCATION|COPY|FULL_HEAP|STACK}, {@code api=}, and
 * optionally {@code from=N}, {@code to=N}, {@code samples=COUNT} to spread that many rounds over all N, {@code
 * verbose} to describe every round, and {@code prefer} if the rule does not require a link.
 */
public final class FaultSweep {
    private static final Map<String, Integer> KINDS = Map.of(
            "ALLOCATION", Faults.ALLOCATION, "COPY", Faults.COPY, "FULL_HEAP", Faults.FULL_HEAP, "STACK", Faults.STACK);

    private static final String READY = "ready";
    private static final long NEVER = Long.MAX_VALUE;
    /** Timing changes the number of points a little, so one N that is not reached does not end the sweep. */
    private static final int MISSES_TO_END = 3;

    private static final int MAX_VIOLATIONS = 8;
    private static final int MAX_N = 100_000;
    private static final long SLOW_MILLIS = 900;
    /** The agent keeps a few descriptors for waking threads, and makes them when they are first needed. */
    private static final int SPARE_DESCRIPTORS = 6;

    /**
     * The JDK never repeats a close that a stack overflow has ended, so a few such faults strand a socket, as on TCP.
     */
    private static final int ROUNDS_PER_STRANDED_SOCKET = 50;

    private final Options options;
    private final SweepSide side;
    private final int kind;

    private long rounds;
    private long points;
    private int violations;
    private boolean hung;

    private FaultSweep(Options options, SweepSide side) {
        this.options = options;
        this.side = side;
        kind = KINDS.getOrDefault(options.text("fault", ""), Faults.ALLOCATION);
    }

    public static void main(String[] arguments) {
        Options options = new Options(arguments);
        Verdict.run(() -> {
            SweepSide side = new SweepSide(options);
            if (options.isClient() == options.text("faulty", "connector").equals("connector")) {
                new FaultSweep(options, side).lead();
            } else {
                follow(side);
            }
        });
    }

    private static void follow(SweepSide side) throws Exception {
        for (String round = side.receive(); !round.isEmpty(); round = side.receive()) {
            SweepSide.Round result = side.run(Long.parseLong(round));
            side.cleanUp(result);
            side.send(READY);
        }
    }

    private void lead() throws Exception {
        // The first rounds initialise the agent's classes.
        runWithoutFault("first");
        runWithoutFault("second");
        long stride = Math.max(1, points / options.number("samples", NEVER));
        System.out.println("points " + points);
        int descriptors = AgentState.descriptors();
        sweep(stride);
        if (!hung) {
            runWithoutFault("last");
        }
        if (AgentState.isPresent() && !AgentState.isReactorAlive()) {
            report("the reactor is dead", "");
        }
        if (violations == 0) {
            long stranded = kind == Faults.STACK ? rounds / ROUNDS_PER_STRANDED_SOCKET : 0;
            checkForLeaks(stranded, descriptors + SPARE_DESCRIPTORS + 2 * stranded);
        }
        if (violations > 0) {
            Verdict.fail(violations + " in all");
        }
    }

    private void sweep(long stride) throws Exception {
        int intact = 0;
        int cutShort = 0;
        int misses = 0;
        long counted = points;
        long last = options.number("to", MAX_N);
        long n = options.number("from", 1);
        for (; n <= last && misses < MISSES_TO_END && violations < MAX_VIOLATIONS && !hung; n += stride) {
            boolean complete = run(n);
            if (Faults.injected() == null) {
                // A slow round can pass half as many points, since it need not queue what its reader leaves unread.
                misses += n > counted ? 1 : 0;
            } else {
                misses = 0;
                intact += complete ? 1 : 0;
                cutShort += complete ? 0 : 1;
            }
        }

        System.out.println("intact " + intact);
        System.out.println("cut-short " + cutShort);
    }

    private void runWithoutFault(String which) throws Exception {
        // Without mode=require, the first connections may end before the agents have loaded their native code.
        long deadline = System.nanoTime() + (options.has("prefer") ? AgentState.HANG.toNanos() : 0);
        do {
            long before = AgentState.linkBytes();
            run(NEVER);
            if (hung || !AgentState.isPresent() || AgentState.linkBytes() - before > 1 << 20) {
                return;
            }
        } while (deadline - System.nanoTime() > 0);
        report("no link carried the " + which + " connection without a fault", "");
    }

    /** Returns whether both ends got all their bytes. */
    private boolean run(long n) throws Exception {
        long start = System.nanoTime();
        Faults.arm(kind, n);
        side.send(Long.toString(++rounds));
        SweepSide.Round round = side.run(rounds);
        points = Faults.disarm();
        long millis = (System.nanoTime() - start) / 1_000_000;

        Outcome own = round.own();
        Outcome other = round.other();
        Error injected = Faults.injected();
        boolean complete = own.ending() == Ending.COMPLETE && other.ending() == Ending.COMPLETE;
        List<String> broken = new ArrayList<>(own.violations("the faulty end", other));
        broken.addAll(other.violations("the healthy end", own));
        if (injected == null && !complete) {
            broken.add("a connection without a fault did not complete");
        }
        String name = n == NEVER ? "no fault" : "N=" + n;
        String details =
                (injected == null ? "" : "in thread \"" + Faults.injectedThread() + "\": " + Traces.of(injected))
                        + own.describe("faulty end")
                        + other.describe("healthy end");
        if (!broken.isEmpty()) {
            report(name + ": " + String.join("; ", broken), details);
        } else if (options.has("verbose") || (millis > SLOW_MILLIS && injected != null)) {
            System.out.println("NOTE: " + name + " took " + millis + " ms\n" + details);
        }
        hung = own.ending() == Ending.HUNG || other.ending() == Ending.HUNG;
        if (other.ending() == Ending.HUNG && own.ending() != Ending.HUNG) {
            System.out.println("the faulty JVM's threads:\n" + Traces.ofThreads());
        }
        if (!hung) {
            side.cleanUp(round);
            hung = !side.receive().equals(READY);
        }
        return complete;
    }

    private void checkForLeaks(long stranded, long mostDescriptors) throws InterruptedException {
        long start = System.nanoTime();
        while (true) {
            long links = AgentState.count("OpenLinks");
            long connections = AgentState.count("OpenConnections");
            long pinned = AgentState.count("PinnedBytes");
            int descriptors = AgentState.descriptors();
            if (links <= stranded && connections <= stranded && pinned == 0 && descriptors <= mostDescriptors) {
                return;
            }
            if (System.nanoTime() - start > AgentState.HANG.toNanos()) {
                report(
                        "a leak: %d links, %d connections, %d pinned bytes, %d descriptors where %d may be"
                                .formatted(links, connections, pinned, descriptors, mostDescriptors),
                        "narrow it down with from= and to=");
                return;
            }
            Thread.sleep(20);
        }
    }

    private void report(String violation, String details) {
        violations++;
        System.out.println("VIOLATION: " + violation + "\n" + details);
    }
}
