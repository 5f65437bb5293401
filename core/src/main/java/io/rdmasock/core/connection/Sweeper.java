package io.rdmasock.core.connection;

import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Traffic;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/** Visits every connection that has a link a few times a second, and knows which of them rest. */
final class Sweeper {
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    /** A link that has carried nothing for this many visits gives way to a busy connection. */
    private static final int RESTING_SWEEPS = 4;

    private final Reactor reactor;
    private final Map<Connection, Rest> linked = new ConcurrentHashMap<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();

    /** Owned by the agent's thread. */
    private static final class Rest {
        long carried;
        int sweeps;
    }

    Sweeper(Reactor reactor) {
        this.reactor = reactor;
    }

    void add(Connection connection) {
        linked.put(connection, new Rest());
        schedule();
    }

    void remove(Connection connection) {
        linked.remove(connection);
    }

    private void schedule() {
        if (scheduled.compareAndSet(false, true)) {
            reactor.after(PERIOD_NANOS, this::sweep);
        }
    }

    private void sweep() {
        scheduled.set(false);
        if (!linked.isEmpty()) {
            schedule();
        }
        linked.forEach((connection, rest) -> connection.update(() -> {
            connection.stream.sweep();
            Traffic traffic = connection.stream.traffic();
            long carried = traffic == null ? 0 : traffic.total();
            rest.sweeps = carried == rest.carried ? rest.sweeps + 1 : 0;
            rest.carried = carried;
        }));
    }

    /** Moves the connection that has rested longest back to TCP, if there is one. For the agent's thread. */
    void makeRoom(LinkKind wanted, boolean anyKind) {
        Connection longest = null;
        int most = RESTING_SWEEPS - 1;
        for (Map.Entry<Connection, Rest> entry : linked.entrySet()) {
            Link link = entry.getKey().link();
            boolean helps = link != null && (anyKind || link.kind() == wanted);
            if (helps && entry.getValue().sweeps > most && !entry.getKey().hasRequiredLink()) {
                longest = entry.getKey();
                most = entry.getValue().sweeps;
            }
        }
        if (longest != null) {
            longest.leaveLink(Cause.of(Reason.IDLE));
        }
    }
}
