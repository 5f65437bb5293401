package io.rdmasock.core.setup;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Checks every stream on a link four times a second, or less often among many, and knows which are idle. A round of checks allocates nothing, so it
 * works with a full heap too. It also completes a reset that a stack overflow interrupted.
 */
final class LinkMonitor implements Runnable {
    private static final long PERIOD_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    /** A link that has carried nothing for this many rounds gives way to a busy connection. */
    private static final int IDLE_ROUNDS = 4;

    // For each so many streams, they are checked one round less often, up to a limit.
    private static final int CROWD = 512;
    private static final int MAX_CROWDING = 4;

    private final Reactor reactor;
    private final Timer timer = new Timer(this);

    /** Guarded by this. Any thread appends, and only the reactor removes. */
    private final List<Entry> entries = new ArrayList<>();

    /** Owned by the reactor. */
    private int round;

    /** One stream. */
    static final class Entry {
        private final LinkStream stream;

        /** Spreads the checks over the rounds. */
        private final int phase;

        private final boolean isRequired;

        /** Null once the link has ended. */
        private volatile @Nullable Connection connection;

        // Owned by the reactor.
        private long carried;
        private int idleRounds;
        private int uncheckedRounds;
        private boolean isEvicted;

        private Entry(Connection connection, LinkStream stream, boolean isRequired, int phase) {
            this.phase = phase;
            this.connection = connection;
            this.stream = stream;
            this.isRequired = isRequired;
        }

        void end() {
            connection = null;
        }
    }

    LinkMonitor(Reactor reactor) {
        this.reactor = reactor;
    }

    synchronized Entry add(Connection connection, LinkStream stream, boolean isRequired) {
        Entry entry = new Entry(connection, stream, isRequired, entries.size());
        if (entries.isEmpty()) {
            reactor.schedule(timer, Clock.now() + PERIOD_NANOS);
        }
        entries.add(entry);
        return entry;
    }

    private synchronized int size() {
        return entries.size();
    }

    private synchronized Entry get(int index) {
        return entries.get(index);
    }

    /** Moves the last entry into the gap. */
    private synchronized void remove(int index) {
        entries.set(index, entries.get(entries.size() - 1));
        entries.remove(entries.size() - 1);
    }

    @Override
    public void run() {
        int crowding = Math.min(MAX_CROWDING, 1 + size() / CROWD);
        round++;
        for (int i = size() - 1; i >= 0; i--) {
            Entry entry = get(i);
            Connection connection = entry.connection;
            entry.uncheckedRounds++;
            if (connection == null) {
                remove(i);
            } else if (Math.floorMod(round + entry.phase, roundsPerCheck(entry, crowding)) == 0) {
                check(entry, connection);
            }
        }
        if (size() > 0) {
            reactor.schedule(timer, Clock.now() + PERIOD_NANOS);
        }
    }

    /** A check takes microseconds once its connection has left the CPU's caches. */
    private static int roundsPerCheck(Entry entry, int crowding) {

        return entry.idleRounds > 2 * IDLE_ROUNDS ? crowding * crowding : crowding;
    }

    private static void check(Entry entry, Connection connection) {
        int rounds = entry.uncheckedRounds;
        entry.uncheckedRounds = 0;
        try {
            FallbackCause gaveUp = GiveUp.cause();
            if (gaveUp != null) {
                connection.linkControl.leaveLink(gaveUp);
            }
            long carried = connection.linkControl.checkLink(rounds);
            entry.idleRounds = carried == entry.carried ? entry.idleRounds + rounds : 0;
            entry.carried = carried;
        } catch (Throwable resetFailed) {
            // The other links still need their checks.
            InternalErrors.record(resetFailed);
        }
    }

    /**
     * Moves the stream that has been idle longest back to TCP, and returns it if there is one. For the reactor.
     *
     * @param kind the kind of its link, or null for any
     * @param isAlone whether it has to be its link's only stream
     */
    @Nullable
    LinkStream evictIdle(@Nullable LinkKind kind, boolean isAlone) {
        Entry longest = null;
        for (int i = size() - 1; i >= 0; i--) {
            Entry entry = get(i);
            Link link = entry.stream.link;
            if (entry.connection != null
                    && entry.idleRounds >= (longest == null ? IDLE_ROUNDS : longest.idleRounds + 1)
                    && !entry.isRequired
                    && !entry.isEvicted
                    && (kind == null || link.channel.kind() == kind)
                    && (!isAlone || link.openStreams() == 1)) {
                longest = entry;
            }
        }
        Connection connection = longest == null ? null : longest.connection;
        if (longest == null || connection == null) {
            return null;
        }
        longest.isEvicted = true;
        connection.linkControl.leaveLink(FallbackCause.of(Reason.IDLE));
        return longest.stream;
    }
}
