package io.rdmasock.core.setup;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.FrameQueue;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Notifier;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.Offer;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Links whose connections the application has not accepted yet. Its own lock guards it and those links. */
final class PendingLinks {
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(10);

    private final LinkManager links;
    private final Reactor reactor;
    private final Map<AddressPair, Entry> byAddresses = new HashMap<>();
    private volatile boolean isEmpty = true;

    /** A link that waits, and what was agreed for it. */
    final class Entry {
        final Link link;
        final Offer offer;
        final Answer answer;

        private final Timer timeout = new Timer(() -> giveUp(this));
        private final Timer checkTimer = new Timer(() -> check(this));

        private Entry(Link link, Offer offer, Answer answer) {
            this.link = link;
            this.offer = offer;
            this.answer = answer;
        }
    }

    PendingLinks(LinkManager links) {
        this.links = links;
        reactor = links.reactor;
    }

    /** Needs no lock. */
    boolean isEmpty() {
        return isEmpty;
    }

    synchronized boolean contains(AddressPair addresses) {
        return byAddresses.containsKey(addresses);
    }

    /** Keeps the link, or closes it. */
    synchronized void add(Link link, Offer offer, Answer answer) {
        if (contains(offer.addresses())) {
            links.reject(link, Reason.ALREADY_LINKED);
            return;
        }
        Entry entry;
        try {
            entry = new Entry(link, offer, answer);
            byAddresses.put(offer.addresses(), entry);
            isEmpty = false;
            reactor.schedule(entry.timeout, Clock.now() + TIMEOUT_NANOS);
            watch(entry);
        } catch (Throwable error) {
            InternalErrors.record(error);
            claim(offer.addresses());
            links.reject(link, Reason.INTERNAL_ERROR);
            return;
        }
        check(entry);
    }

    private void watch(Entry entry) {
        Notifier notifier = entry.link.notifier();
        if (notifier.fd() == Notifier.NO_FD) {
            Runnable checkSoon = () -> reactor.schedule(entry.checkTimer, 0);
            notifier.onFrames(checkSoon);
            notifier.onFailure(checkSoon);
        } else {
            reactor.watch(notifier.fd(), POLLIN, () -> check(entry));
        }
    }

    /** Removes the link that waits for this connection, and returns it. */
    synchronized @Nullable Entry claim(AddressPair addresses) {
        Entry entry = byAddresses.get(addresses);
        if (entry != null) {
            reactor.unwatch(entry.link.notifier().fd());
            reactor.cancel(entry.timeout);
            byAddresses.remove(addresses);
            isEmpty = byAddresses.isEmpty();
        }
        return entry;
    }

    private boolean isWaiting(Entry entry) {
        return entry.equals(byAddresses.get(entry.offer.addresses()));
    }

    /** Before READY, a connector sends a frame only to say that it has given the link up. */
    private synchronized void check(Entry entry) {
        if (isWaiting(entry)) {
            Notifier notifier = entry.link.notifier();
            notifier.clear();
            notifier.arm();
            if (entry.link.frames().poll() != FrameQueue.NO_FRAME || notifier.failure() != null) {
                giveUp(entry);
            }
        }
    }

    private synchronized void giveUp(Entry entry) {
        if (isWaiting(entry)) {
            claim(entry.offer.addresses());
            links.reject(entry.link, Reason.UNKNOWN_CONNECTION);
        }
    }
}
