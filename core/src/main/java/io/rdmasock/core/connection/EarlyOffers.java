package io.rdmasock.core.connection;

import io.rdmasock.core.link.Reactor;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Offers links for connections that last, before they have proved busy: a burst that follows a first small request, as
 * in a Spark shuffle, would be over before a link that it had called for was up. Since such a link may be wasted, there
 * are few of them, and none when links are short.
 */
final class EarlyOffers {
    private static final long AGE_NANOS = TimeUnit.MILLISECONDS.toNanos(4);
    private static final long NANOS_PER_OFFER = TimeUnit.MILLISECONDS.toNanos(250);
    private static final int BURST = 32;
    /** While this many connections come between two reviews and none lasts, reviews get rarer: each wakes a thread. */
    private static final int CHURN = 4;

    private static final long MAX_AGE_NANOS = 16 * AGE_NANOS;

    private final Reactor reactor;
    private final Links links;
    private final Queue<Offerer> newest = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();

    /** Written by the agent's thread. */
    private volatile long ageNanos = AGE_NANOS;

    // Owned by the agent's thread.
    private final List<Offerer> aged = new ArrayList<>();
    private long paidUntil = -BURST * NANOS_PER_OFFER;

    EarlyOffers(Reactor reactor, Links links) {
        this.reactor = reactor;
        this.links = links;
    }

    /** For a connection that has carried its first bytes. One timer serves all, so that short ones pay next to nothing. */
    void add(Offerer offerer) {
        newest.add(offerer);
        schedule();
    }

    private void schedule() {
        if (!scheduled.get() && scheduled.compareAndSet(false, true)) {
            reactor.after(ageNanos, this::review);
        }
    }

    private void review() {
        scheduled.set(false);
        long now = Reactor.now();
        paidUntil = Math.max(paidUntil, now - BURST * NANOS_PER_OFFER);
        int reviewed = aged.size();
        aged.removeIf(Offerer::isOver);
        ageNanos = reviewed >= CHURN && aged.isEmpty() ? Math.min(2 * ageNanos, MAX_AGE_NANOS) : AGE_NANOS;
        for (Offerer offerer : aged) {
            if (paidUntil < now && links.hasAmpleRoom() && offerer.offerEarly()) {
                paidUntil += NANOS_PER_OFFER;
            }
        }
        aged.clear();
        for (Offerer next = newest.poll(); next != null; next = newest.poll()) {
            aged.add(next);
        }
        if (!aged.isEmpty()) {
            schedule();
        }
    }
}
