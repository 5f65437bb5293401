package io.rdmasock.core.link.verbs;

import io.rdmasock.core.common.Backoff;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Rail;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Puts each new link on the working rail with the fewest links. An offer on a dead rail takes seconds to fail, so no
 * stream's offer goes there while another rail works. Probes find out when it is mended, and then it gets its share of
 * the links back. Owned by the reactor, except where a method says otherwise.
 */
final class RailBalancer {
    private static final int MAX_ROUTES = 4096;

    /** A rail that fails more often than this, with less than the quiet time between, is not worth a move. */
    private static final int MAX_RECENT_FAILURES = 4;

    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final FallbackCause REBALANCED = FallbackCause.of(Reason.REBALANCED);

    /** These pass when the network is mended. */
    private static final Set<Reason> OUTAGES = EnumSet.of(
            Reason.LINK_FAILED,
            Reason.STALLED,
            Reason.NO_ANSWER,
            Reason.NO_ROUTE,
            Reason.NO_AGENT,
            Reason.SETUP_FAILED);

    /** These are the rail's too, but a probe does not see them. */
    private static final Set<Reason> MISMATCHES =
            EnumSet.of(Reason.PATH_MTU, Reason.WRONG_OWNER, Reason.WRONG_DEVICE, Reason.IWARP, Reason.REFUSED_BY_RULE);

    /** Asks whether a listener answers, without offering a link. */
    interface Prober {
        void probe(Route route, Consumer<Boolean> answered);
    }

    /** One server's listener on one rail. */
    static final class Route {
        final Rail rail;
        final InetSocketAddress listener;

        // Also written by other threads, under this object's lock.
        private volatile @Nullable Reason failure;
        private volatile long failedAt;
        private volatile int recentFailures;

        private final Backoff backoff = new Backoff();
        private boolean isProbing;

        private Route(Rail rail, InetSocketAddress listener) {
            this.rail = rail;
            this.listener = listener;
        }

        private synchronized void failed(Reason why) {
            long now = Clock.now();
            // The links of one rail fail together, and count once.
            if (failure == null) {
                recentFailures = now - failedAt < QUIET_NANOS ? recentFailures + 1 : 1;
            }
            failedAt = now;
            failure = why;
        }

        private boolean keepsFailing() {
            return recentFailures > MAX_RECENT_FAILURES && Clock.now() - failedAt < QUIET_NANOS;
        }

        private boolean awaitsProbe() {
            return failure != null && !isProbing;
        }
    }

    /** A link, or an offer that is under way. */
    final class Use extends LinkPath {
        final Route route;
        private final List<Route> choices;
        private final Prober prober;
        private @Nullable VerbsLink link;
        private volatile boolean isOver;

        private Use(Route route, List<Route> choices, Prober prober) {
            super(route.rail, choices.size() > 1);
            this.route = route;
            this.choices = choices;
            this.prober = prober;
        }

        void linked(VerbsLink opened) {
            link = opened;
            route.failure = null;
            reactor.schedule(reviewTimer, 0);
        }

        @Override
        boolean hasOtherRails() {
            for (int i = 0; i < choices.size(); i++) {
                if (!choices.get(i).equals(route) && !choices.get(i).keepsFailing()) {
                    return true;
                }
            }
            return false;
        }

        @Override
        void ended(@Nullable Reason why) {
            if (!isOver && why != null && isFaultOfRail(why)) {
                route.failed(why);
            }
            isOver = true;
            reactor.schedule(reviewTimer, 0);
        }
    }

    /** Where a server takes offers on a rail. */
    record Endpoint(Rail rail, InetSocketAddress listener) {}

    private final Reactor reactor;
    private final Timer reviewTimer = new Timer(this::review);
    private final Map<Endpoint, Route> routes = new HashMap<>();
    private final List<Use> uses = new ArrayList<>();

    RailBalancer(Reactor reactor) {
        this.reactor = reactor;
    }

    static boolean isFaultOfRail(Reason why) {
        return OUTAGES.contains(why) || MISMATCHES.contains(why);
    }

    List<Route> routesTo(List<Endpoint> endpoints) {
        if (routes.size() >= MAX_ROUTES) {
            routes.values().removeIf(route -> uses.stream().noneMatch(use -> use.choices.contains(route)));
        }
        List<Route> choices = new ArrayList<>();
        for (Endpoint endpoint : endpoints) {
            choices.add(routes.computeIfAbsent(endpoint, key -> new Route(key.rail(), key.listener())));
        }
        return choices;
    }

    /** Chooses one of the untried routes. If all have failed, it is the one that has had longest to recover. */
    Use take(List<Route> untried, List<Route> choices, Prober prober) {
        Route best = untried.stream()
                .min(Comparator.comparingLong((Route route) -> route.failure == null ? 0 : 1 + route.failedAt)
                        .thenComparingInt(route -> load(route.rail)))
                .orElseThrow();
        Use use = new Use(best, choices, prober);
        uses.add(use);
        return use;
    }

    private int load(Rail rail) {
        int count = 0;
        for (Use use : uses) {
            count += !use.isOver && use.route.rail.equals(rail) ? 1 : 0;
        }
        return count;
    }

    /** Probes the failed routes that some link could take. Without such links, nothing runs. */
    private void review() {
        uses.removeIf(use -> use.isOver);
        long next = Clock.NEVER;
        for (Use use : List.copyOf(uses)) {
            for (Route route : use.choices) {
                if (use.link != null && route.awaitsProbe() && Clock.now() >= route.backoff.until()) {
                    probe(route, use.prober);
                }
                // A probe can fail at once.
                if (use.link != null && route.awaitsProbe()) {
                    next = Math.min(next, route.backoff.until());
                }
            }
        }
        if (next != Clock.NEVER) {
            reactor.schedule(reviewTimer, next);
        }
    }

    private void probe(Route route, Prober prober) {
        Consumer<Boolean> outcome = answered -> {
            route.isProbing = false;
            route.backoff.failed(Clock.now());
            reactor.schedule(reviewTimer, 0);
            if (answered) {
                mended(route);
            }
        };
        route.isProbing = true;
        try {
            prober.probe(route, outcome);
        } catch (RuntimeException | Error e) {
            route.isProbing = false;
            throw e;
        }
    }

    private void mended(Route route) {
        Reason failure = route.failure;
        route.failure = null;
        route.backoff.reset();
        if (!OUTAGES.contains(failure) || route.keepsFailing()) {
            return;
        }
        // The streams of the links that end here make new offers, which then take the mended rail.
        int share = load(route.rail);
        for (Use use : List.copyOf(uses)) {
            VerbsLink link = use.link;
            if (link != null && !use.isOver && use.choices.contains(route) && load(use.route.rail) > share + 1) {
                share++;
                use.isOver = true;
                link.end(REBALANCED);
            }
        }
    }
}
