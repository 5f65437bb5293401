package io.rdmasock.core.setup;

import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import org.jspecify.annotations.Nullable;

/** One link's set-up. It holds the link's share of its limit, and passes the first outcome on. Owned by the reactor. */
final class LinkOpening implements LinkCallback {
    private final LinkManager links;
    private final Offer offer;
    private final @Nullable LinkKind kind;
    private final LinkUse use;
    private final boolean isConnector;
    private final LinkCallback outcome;
    private boolean holdsQuota;
    private boolean isOver;

    LinkOpening(
            LinkManager links,
            Offer offer,
            @Nullable LinkKind kind,
            LinkUse use,
            boolean isConnector,
            LinkCallback outcome) {
        this.links = links;
        this.offer = offer;
        this.kind = kind;
        this.use = use;
        this.isConnector = isConnector;
        this.outcome = outcome;
    }

    boolean isOver() {
        return isOver;
    }

    void takeQuota() throws LinkRefusedException {
        Reason obstacle = links.obstacle();
        if (obstacle != null) {
            throw new LinkRefusedException(FallbackCause.of(obstacle));
        }
        if (!tryTake(use)) {
            throw new LinkRefusedException(
                    Reason.MAX_LINKS, links.transports.limits().of(use).used() + " links are in use");
        }
        holdsQuota = true;
    }

    private boolean tryTake(LinkUse wanted) {
        LinkLimits limits = links.transports.limits();
        if (limits.tryTake(wanted, offer.required())) {
            return true;
        }
        if (wanted != LinkUse.SHARED) {
            links.monitor.evictIdleLink(null, wanted == LinkUse.SUBLINK || limits.countsSublinksAsLinks());
        }
        return limits.tryTake(wanted, offer.required());
    }

    private void giveBackQuota() {
        links.transports.limits().of(use).giveBack(1);
    }

    @Override
    public void linked(Link link, Answer answer) {
        isOver = true;
        if (isConnector) {
            links.refusals.forget(offer.addresses().server());
        }
        // A listener that does not share makes a link of the connection's own instead.
        if (use == LinkUse.SHARED && !answer.shared()) {
            giveBackQuota();
        } else if (use == LinkUse.SUBLINK && link.sharedLink() == null && !tryCountAsOwn()) {
            links.reject(link, use, Reason.MAX_LINKS);
            outcome.failed(FallbackCause.of(Reason.MAX_LINKS));
            return;
        }
        outcome.linked(link, answer);
    }

    private boolean tryCountAsOwn() {
        if (links.transports.limits().countsSublinksAsLinks()) {
            return true;
        }
        boolean isCounted = tryTake(LinkUse.OWN);
        if (isCounted) {
            giveBackQuota();
        }
        return isCounted;
    }

    @Override
    public void failed(FallbackCause why) {
        if (isOver) {
            return;
        }
        isOver = true;
        if (holdsQuota) {
            giveBackQuota();
        }
        try {
            if (holdsQuota && use != LinkUse.SUBLINK && why.reason() == Reason.MAX_PINNED) {
                links.monitor.evictIdleLink(kind, false);
            }
            if (isConnector && use != LinkUse.SHARED) {
                links.refusals.remember(offer.addresses().server(), why);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        outcome.failed(why);
    }
}
