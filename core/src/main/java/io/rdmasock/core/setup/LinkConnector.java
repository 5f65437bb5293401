package io.rdmasock.core.setup;

import static io.rdmasock.bindings.libc.LibcConstants.EPOLLRDHUP;
import static io.rdmasock.bindings.libc.LibcConstants.POLLERR;
import static io.rdmasock.bindings.libc.LibcConstants.POLLHUP;

import io.rdmasock.core.common.Backoff;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.LinkControl;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import java.net.InetSocketAddress;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the connecting end offers a link, and makes the offer on the reactor. An error in here never harms the
 * stream, which just stays on TCP.
 */
public final class LinkConnector extends LinkOwner implements LinkCallback, Runnable {

    /** A server that has just started may listen on TCP well before its agent has loaded. */
    private static final long STARTUP_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Most agents that are loading need less, and then nobody has to look for the server's process. */
    private static final long BRIEF_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** An offer that fails for one of these reasons is repeated while the server may still be starting. */
    private static final Set<Reason> TRANSIENT = EnumSet.of(
            Reason.NO_AGENT,
            Reason.NOT_IN_SHM_DIR,
            Reason.UNKNOWN_CONNECTION,
            Reason.ALREADY_LINKED,
            Reason.INTERNAL_ERROR);

    /** The listener has an agent, and it is the application that has ruled a link out. */
    private static final Set<Reason> BY_APPLICATION = EnumSet.of(
            Reason.CLOSED,
            Reason.EXITED,
            Reason.URGENT_DATA,
            Reason.SPLICE,
            Reason.FAST_OPEN,
            Reason.TCP_MD5SIG,
            Reason.DESCRIPTOR_PASSED);

    private static final Set<Reason> BREAKS = EnumSet.of(Reason.LINK_FAILED, Reason.STALLED);

    private enum State {
        IDLE,
        /** An offer is scheduled or under way, or there is a link. */
        ACTIVE,
        PERMANENTLY_REFUSED
    }

    private final EarlyOfferScheduler earlyOffers;
    private final InetSocketAddress server;

    /** Replaced when the rules are reloaded. */
    private volatile Policy policy;

    /** Owned by the reactor. */
    private Policy offeredUnder = Policy.PLAIN_TCP;

    private final StallBackoff stalls;
    private final SharingPolicy sharing;

    // Guarded by the connection's lock.
    private boolean hasCarriedBytes;
    private boolean hadWorkingLink;
    private final OfferPolicy offers;

    // Guarded by this, which is taken after the connection's lock.
    private final Backoff backoff = new Backoff();

    /** A server never claims a link for a connection that it accepted before its rules selected it. */
    private final StallBackoff unclaimed = new StallBackoff();

    private final Timer offerTimer = new Timer(this);
    private State state = State.IDLE;

    /** What to say if the application gives a required connect up while its offer is being repeated. */
    private volatile @Nullable String warningIfAbandoned;

    public LinkConnector(LinkManager links, EarlyOfferScheduler earlyOffers, Policy policy, InetSocketAddress server) {
        super(links);
        EndpointHistory history = links.historyOf(server);
        stalls = history.stalls;
        sharing = new SharingPolicy(links.sharing, history);
        offers = new OfferPolicy(history, LinkCost.ofLinkTo(server, policy.via()), sharing);
        this.earlyOffers = earlyOffers;
        this.policy = policy;
        this.server = server;
    }

    @Override
    public void started(Connection connection) {
        super.started(connection);
        if (connection.isRequired()) {
            offerIfIdle();
        }
    }

    /** A blocking call can take gigabytes before it returns and is counted. */
    @Override
    public void willSend(long bytes) {
        noteIfLarge(bytes);
        if (offers.isWorthLink(bytes) && links.countWork(bytes)) {
            offerIfIdle();
        }
    }

    private void noteIfLarge(long bytes) {
        if (bytes >= OfferPolicy.BULK_BYTES) {
            sharing.noteLargeCall();
        }
    }

    @Override
    public void carried(long bytes) {
        noteIfLarge(bytes);
        boolean isLinkCodeWanted = links.countWork(bytes);
        if (!hasCarriedBytes && isLinkCodeWanted) {
            hasCarriedBytes = true;
            if (offers.expectsLongConnection()) {
                earlyOffers.add(this);
            }
        }
        if (offers.carried(bytes) && isLinkCodeWanted) {
            offerIfIdle();
        }
    }

    @Override
    public synchronized boolean isOffering() {
        return state == State.ACTIVE;
    }

    @Override
    public @Nullable Reason reviewLink(Link link, Traffic traffic, int periods) {
        Reason ofEitherEnd = super.reviewLink(link, traffic, periods);
        return ofEitherEnd != null
                ? ofEitherEnd
                : sharing.review(traffic, periods, link.sharedLink() != null, links.hasAmpleRoom(), Clock.now());
    }

    @Override
    public void linkCarried(Link link, FallbackCause why, Traffic traffic) {
        hadWorkingLink = traffic.total() > 0;
        if (link.kind() == LinkKind.RDMA && !link.hasOtherRails() && BREAKS.contains(why.reason())) {
            stalls.linkBroke(traffic.total(), Clock.now());
        }
        offers.linkEnded(why.reason(), traffic);
    }

    @Override
    public void closed() {
        offers.closed();
        String warning = warningIfAbandoned;
        try {
            if (warning != null) {
                // Netty and HttpClient time a connect out themselves, with an exception that the agent never sees.
                Log.once("abandoned", warning);
            }
        } catch (OutOfMemoryError noRoomForText) {
            // The totals have the reason all the same, and the close must go on.
        }
    }

    @Override
    public @Nullable Reason applyRules(Rules rules, Supplier<@Nullable LinkKind> present) {
        Policy before = policy;
        policy = rules.forConnect(server);
        LinkKind inUse = present.get();
        return inUse == null || policy.keepsLink(inUse, before) ? null : Reason.REFUSED_BY_RULE;
    }

    boolean isClosed() {
        return connection().isClosed();
    }

    /** Returns whether it scheduled an offer. Allocates nothing. */
    synchronized boolean offerIfIdle() {
        boolean isDue = state == State.IDLE
                && Clock.now() >= Math.max(backoff.until(), unclaimed.until())
                && (Clock.now() >= stalls.until() || connection().linkControl.isConnectPending());
        if (isDue) {
            offerAt(0);
        }
        return isDue;
    }

    private synchronized void offerAt(long time) {
        links.reactor.schedule(offerTimer, time);
        state = State.ACTIVE;
    }

    /** Makes the offer, without the connection's lock: a set-up makes system calls, and may end another's link. */
    @Override
    public void run() {
        LinkControl control = connection().linkControl;
        try {
            AddressPair addresses = control.addresses();
            FallbackCause gaveUp = GiveUp.cause();
            offeredUnder = policy;
            if (addresses == null || control.whyNoLink() != null) {
                stopOffering();
            } else if (gaveUp != null) {
                failed(gaveUp);
            } else if (!links.reactor.hasNatives() || !control.deferWhileTcpConnects(offerTimer)) {
                LinkKind kind = links.transports.kindFor(policy.via(), addresses);
                if (!links.hasRoomForSharedLink()) {
                    sharing.sharedLinksAreUsedUp();
                }
                boolean shares = sharing.choosesSublink(kind, links.hasRoom(), Clock.now());
                links.dial(control, addresses, policy, shares ? LinkUse.SUBLINK : LinkUse.OWN, this);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
            failed(FallbackCause.of(Reason.INTERNAL_ERROR));
        }
    }

    private synchronized void stopOffering() {
        state = State.PERMANENTLY_REFUSED;
    }

    @Override
    public void linked(Link link, Answer answer) {
        warningIfAbandoned = null;
        if (!policy.keepsLink(link.kind(), offeredUnder)) {
            links.reject(link, Reason.REFUSED_BY_RULE);
            failed(FallbackCause.of(Reason.REFUSED_BY_RULE));
            return;
        }
        Reason obstacle = links.handOver(connection(), link, true, answer, policy.required());
        if (obstacle != null) {
            failed(FallbackCause.of(obstacle));
        } else if (!policy.keepsLink(link.kind(), offeredUnder)) {
            // The rules have been reloaded meanwhile, too early to see this link.
            connection().linkControl.leaveLink(FallbackCause.of(Reason.REFUSED_BY_RULE));
        }
    }

    @Override
    public void failed(FallbackCause why) {
        Reason reason = why.reason();
        LinkControl control = connection().linkControl;
        boolean isRepeated = false;
        try {
            if (sharing.refused(reason, Clock.now())) {
                offerAt(0);
                return;
            }
            isRepeated = backOff(reason);
            warningIfAbandoned = null;
            FallbackCause cause = why;
            AddressPair waiting =
                    isRepeated && reason == Reason.NO_AGENT && control.isConnectPending() && hasFailedForLong()
                            ? control.addresses()
                            : null;
            if (waiting != null) {
                FallbackCause certain = waiting.onOneHost() ? links.plainServers.refusalFor(waiting.server()) : null;
                if (certain != null) {
                    cause = certain;
                    isRepeated = false;
                } else {
                    warningIfAbandoned = "a connect to " + AddressPair.text(waiting.server())
                            + " was given up while it waited for the link that mode=require asks for: "
                            + why.describe();
                }
            }
            control.note(cause);
            if (control.isConnectPending() && connectEndsAsOnTcp(reason)) {
                isRepeated = false;
                warningIfAbandoned = null;
                control.finishConnect(null);
            } else if (!isRepeated) {
                control.finishConnect(cause);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
            // Only a later attempt can tell a pending connect how it ended.
            isRepeated |= control.isConnectPending();
        }
        endOffer(reason, isRepeated);
    }

    /** Returns whether the offer is to be repeated without waiting for more traffic. */
    private synchronized boolean backOff(Reason reason) {
        long now = Clock.now();
        backoff.failed(now);
        return TRANSIENT.contains(reason)
                && backoff.failingForNanos(now) < STARTUP_NANOS + 2 * links.transports.startupNanos();
    }

    private synchronized boolean hasFailedForLong() {
        return backoff.failingForNanos(Clock.now()) >= BRIEF_NANOS;
    }

    private synchronized void endOffer(Reason reason, boolean isRepeated) {
        if (isRepeated) {
            offerAt(backoff.until());
        } else {
            boolean isFinal =
                    BY_APPLICATION.contains(reason) || (GiveUp.cause() != null && reason != Reason.INTERNAL_ERROR);
            state = isFinal ? State.PERMANENTLY_REFUSED : State.IDLE;
        }
    }

    /** Whether a required connect should end as it would on TCP, because the connection is over, the agent is off, or a reload has dropped the requirement. */
    private boolean connectEndsAsOnTcp(Reason reason) {
        if (BY_APPLICATION.contains(reason) || links.isSwitchedOff() || !policy.required()) {
            return true;
        }
        if (!links.reactor.hasNatives()) {
            return false;
        }
        int events = connection().linkControl.pollTcp(EPOLLRDHUP);
        return (events & (POLLERR | POLLHUP)) != 0 || (events != 0 && reason == Reason.UNKNOWN_CONNECTION);
    }

    @Override
    public void linkEnded(Link link, FallbackCause why) {
        super.linkEnded(link, why);
        sharing.linkEnded(Clock.now());
        if (why.reason() == Reason.BLOCKING_READER) {
            sharing.avoidSublinks();
        }
        boolean changesUse = why.reason() == Reason.TO_OWN_LINK || why.reason() == Reason.TO_SHARED_LINK;
        boolean changesRail =
                link.hasOtherRails() && (BREAKS.contains(why.reason()) || why.reason() == Reason.REBALANCED);
        synchronized (this) {
            if (changesUse || (changesRail && hadWorkingLink)) {
                // The earlier failures were another rail's, or another kind of link's.
                backoff.reset();
            }
            if (why.reason() == Reason.UNKNOWN_CONNECTION) {
                unclaimed.linkBroke(0, Clock.now());
            }
            if (why.reason() != Reason.IDLE && !changesUse) {
                backoff.failed(Clock.now());
            }
            endOffer(why.reason(), changesRail || changesUse);
        }
    }
}
