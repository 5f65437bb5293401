package io.rdmasock.core.stream;

import io.rdmasock.core.stats.Reason;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Finds, at each sweep, a link that has stalled, was never proved, or is not used. A link has no keep-alive itself. */
final class Watchdog {
    private static final long PROOF_NANOS = TimeUnit.SECONDS.toNanos(30);

    private final Session session;
    private final Tuning tuning;
    private final long openedAt;

    private int lastCredited;
    private long probedAt = Stream.NEVER;
    private long lastTraffic;
    private long quietSince;

    Watchdog(Session session, Tuning tuning, long now) {
        this.session = session;
        this.tuning = tuning;
        openedAt = now;
        quietSince = now;
    }

    /** Returns why the link should be given up, if it should. */
    @Nullable
    Reason check(long now) {
        if (session.frames.credited() != lastCredited) {
            lastCredited = session.frames.credited();
            probedAt = Stream.NEVER;
        } else if (probedAt != Stream.NEVER) {
            if (now - probedAt >= tuning.stallNanos()) {
                return Reason.STALLED;
            }
        } else if (session.dependsOnPeer()) {
            probedAt = now;
            session.probe();
        }
        if (!session.isProven() && now - openedAt >= PROOF_NANOS) {
            return Reason.UNPROVEN;
        }
        if (session.traffic.total() != lastTraffic || session.dependsOnPeer()) {
            lastTraffic = session.traffic.total();
            quietSince = now;
        }
        return !session.terms.required() && now - quietSince >= tuning.idleNanos() ? Reason.IDLE : null;
    }
}
