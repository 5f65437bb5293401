package io.rdmasock.core.setup;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.loop.Timer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Offers links for connections that last, before they have proved busy. A burst that follows a first small request, as
 * in a Spark shuffle, would otherwise be over before its link was up. Since such a link may be wasted, there are few of
 * them, and none when links are scarce.
 */
public final class EarlyOfferScheduler implements Runnable {
    private static final long AGE_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long MAX_AGE_NANOS = 16 * AGE_NANOS;

    // Early offers are limited by a token bucket.
    private static final long NANOS_PER_OFFER = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int BURST = 32;

    /** While this many connections come between two reviews and none lasts, reviews get rarer: each wakes a thread. */
    private static final int CHURN = 4;

    private final LinkManager links;
    private final Timer reviewTimer = new Timer(this);

    // Guarded by this.
    private List<LinkConnector> newest = new ArrayList<>();
    private boolean isScheduled;
    private long ageNanos = AGE_NANOS;

    // Owned by the reactor.
    private List<LinkConnector> aged = new ArrayList<>();
    private long paidUntil = -BURST * NANOS_PER_OFFER;

    public EarlyOfferScheduler(LinkManager links) {
        this.links = links;
    }

    /**
     * For a connection that has carried its first bytes. One timer serves all, so that short ones pay next to nothing.
     */
    synchronized void add(LinkConnector connector) {
        schedule();
        try {
            newest.add(connector);
        } catch (OutOfMemoryError error) {
            // The connection still gets an offer once it is busy.
            InternalErrors.record(error);
        }
    }

    private void schedule() {
        if (!isScheduled) {
            links.reactor.schedule(reviewTimer, Clock.now() + ageNanos);
            isScheduled = true;
        }
    }

    /** Reviews the connections that were new at the last review. */
    @Override
    public void run() {
        long now = Clock.now();
        paidUntil = Math.max(paidUntil, now - BURST * NANOS_PER_OFFER);
        int stillOpen = 0;
        for (int i = 0; i < aged.size(); i++) {
            LinkConnector connector = aged.get(i);
            if (!connector.isClosed()) {
                stillOpen++;
                if (paidUntil < now && links.hasAmpleRoom() && connector.offerIfIdle()) {
                    paidUntil += NANOS_PER_OFFER;
                }
            }
        }
        startNextPeriod(aged.size() >= CHURN && stillOpen == 0);
    }

    private synchronized void startNextPeriod(boolean noneLasted) {
        ageNanos = noneLasted ? Math.min(2 * ageNanos, MAX_AGE_NANOS) : AGE_NANOS;
        List<LinkConnector> reviewed = aged;
        reviewed.clear();
        aged = newest;
        newest = reviewed;
        isScheduled = false;
        if (!aged.isEmpty()) {
            schedule();
        }
    }
}
