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
import io.rdmasock.core.connection.TcpProgress;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import java.net.InetSocketAddress;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides when the connecting end asks for a stream on a link, and does so on the reactor. It asks once the
 * connection has cost as much on TCP as a join would, or at once if its server has no link yet. An error in here never
 * harms the stream, which just stays on TCP.
 */
public final class LinkConnector extends LinkOwner implements Join.Outcome, Runnable {
    /** A join costs about as much as this many bytes on TCP. */
    private static final long JOIN_WORK = 32 * LoadTrigger.CALL;

    /** A server that has just started may listen on TCP well before its agent has loaded. */
    private static final long STARTUP_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** Most agents that are loading need less, and then nobody has to look for the server's process. */
    private static final long BRIEF_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    private enum State {
        IDLE,
        /** An offer is scheduled or under way, or there is a link. */
        ACTIVE,
        PERMANENTLY_REFUSED
    }

    private final InetSocketAddress server;

    /** Replaced when the rules are reloaded. */
    private volatile Policy policy;

    // Owned by the reactor.
    private Policy offeredUnder = Policy.PLAIN_TCP;
    private TcpProgress lastProgress = TcpProgress.NONE;

    /** Null unless the last offer or stream has ended for {@code max-queued}. */
    private volatile @Nullable FallbackCause fullQueues;

    /** That of the last offer. */
    private volatile @Nullable Route route;

    // Guarded by the connection's lock.
    private long work;
    private boolean hasMadeCall;

    // Guarded by this, which is taken after the connection's lock.
    private final Backoff backoff = new Backoff();

    private final Timer offerTimer = new Timer(this);
    private State state = State.IDLE;

    /** What to say if the application gives a required connect up while its offer is being repeated. */
    private volatile @Nullable String warningIfAbandoned;

    public LinkConnector(LinkManager links, Policy policy, InetSocketAddress server) {
        super(links);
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
        if (bytes >= JOIN_WORK && links.countWork(bytes)) {
            offerIfIdle();
        }
    }

    @Override
    public void carried(long bytes) {
        // Opening a link takes longer than a burst, so the first connection to a server does that at once.
        boolean isFirst = !hasMadeCall && links.isNew(server);
        hasMadeCall = true;
        work += isFirst ? JOIN_WORK : Math.max(LoadTrigger.CALL, bytes);
        if (links.countWork(bytes) && work >= JOIN_WORK) {
            work = 0;
            offerIfIdle();
        }
    }

    @Override
    public synchronized boolean isOffering() {
        return state == State.ACTIVE;
    }

    @Override
    public void closed() {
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

    /** Allocates nothing. */
    private synchronized void offerIfIdle() {
        if (state == State.IDLE && Clock.now() >= backoff.until()) {
            offerAt(0);
        }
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
            links.willAsk(server);
            AddressPair addresses = control.addresses();
            FallbackCause gaveUp = GiveUp.cause();
            FallbackCause wereFull = fullQueues;
            offeredUnder = policy;
            if (addresses == null || control.whyNoLink() != null) {
                stopOffering();
            } else if (gaveUp != null) {
                failed(gaveUp);
            } else if (wereFull != null && isReaderBehind(control)) {
                // The move would have to read past that backlog, only for the stream to fill the queues again.
                failed(wereFull);
            } else if (!links.reactor.hasNatives() || !control.deferWhileTcpConnects(offerTimer)) {
                route = links.join(control, addresses, policy, this);
            }
        } catch (Throwable error) {
            failed(links.errors.refusalFor(error).why());
        }
    }

    private boolean isReaderBehind(LinkControl control) {
        TcpProgress earlier = lastProgress;
        lastProgress = control.tcpProgress();
        return lastProgress.isReaderBehind(earlier);
    }

    private synchronized void stopOffering() {
        state = State.PERMANENTLY_REFUSED;
    }

    @Override
    public void joined(LinkStream stream, boolean isAccepted) {
        warningIfAbandoned = null;
        LinkKind kind = stream.link.channel.kind();
        if (!policy.keepsLink(kind, offeredUnder)) {
            links.giveUp(stream, Reason.REFUSED_BY_RULE);
            failed(FallbackCause.of(Reason.REFUSED_BY_RULE));
            return;
        }
        Reason obstacle = links.handOver(connection(), stream, true, isAccepted, policy.required());
        if (obstacle != null) {
            failed(FallbackCause.of(obstacle));
        } else if (!policy.keepsLink(kind, offeredUnder)) {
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
        endOffer(why, isRepeated);
    }

    /** Returns whether the offer is to be repeated without waiting for more traffic. */
    private synchronized boolean backOff(Reason reason) {
        long now = Clock.now();
        backoff.failed(now);
        return reason.mayBeStartup()
                && backoff.failingForNanos(now) < STARTUP_NANOS + 2 * links.transports.startupNanos();
    }

    private synchronized boolean hasFailedForLong() {
        return backoff.failingForNanos(Clock.now()) >= BRIEF_NANOS;
    }

    private synchronized void endOffer(FallbackCause why, boolean isRepeated) {
        Reason reason = why.reason();
        fullQueues = reason == Reason.MAX_QUEUED ? why : null;
        if (isRepeated) {
            offerAt(backoff.until());
        } else {
            boolean isFinal = reason.scope() == Reason.Scope.APPLICATION
                    || (GiveUp.cause() != null && reason != Reason.INTERNAL_ERROR);
            state = isFinal ? State.PERMANENTLY_REFUSED : State.IDLE;
        }
    }

    /** Whether a required connect should end as it would on TCP, because the connection is over, the agent is off, or a reload has dropped the requirement. */
    private boolean connectEndsAsOnTcp(Reason reason) {
        if (reason.scope() == Reason.Scope.APPLICATION || links.isSwitchedOff() || !policy.required()) {
            return true;
        }
        if (!links.reactor.hasNatives()) {
            return false;
        }
        int events = connection().linkControl.pollTcp(EPOLLRDHUP);
        return (events & (POLLERR | POLLHUP)) != 0 || (events != 0 && reason == Reason.UNKNOWN_CONNECTION);
    }

    @Override
    public void linkEnded(LinkStream stream, FallbackCause why) {
        long carried = stream.traffic().total();
        // A sender can put a whole window on a link that delivers nothing.
        long delivered = stream.consumed() + stream.consumedByPeer();
        super.linkEnded(stream, why);
        Channel channel = stream.link.channel;
        boolean hasBroken = channel.kind() == LinkKind.RDMA && hasBroken(stream, why);
        boolean changesRail = hasBroken && channel.hasOtherRails();
        Route last = route;
        if (last != null && channel.kind() == LinkKind.RDMA) {
            last.pause.delivered(delivered);
            if (hasBroken && !changesRail) {
                last.pause.broke(why, Clock.now());
            }
        }
        synchronized (this) {
            if (changesRail && carried > 0) {
                // The earlier failures were another rail's.
                backoff.reset();
            }
            if (why.reason() != Reason.IDLE) {
                backoff.failed(Clock.now());
            }
            endOffer(why, changesRail);
        }
    }
}
