package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.common.Quota;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.config.Via;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.LinkControl;
import io.rdmasock.core.connection.LinkHandover;
import io.rdmasock.core.link.Environment;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.Usage;
import io.rdmasock.core.protocol.LinkParameters;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.wait.WarmUpYield;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets connections their streams on links, within the limits. Streams are opened on the reactor, and handed over and
 * closed on any thread.
 */
public final class LinkManager {
    /** This many routes are remembered beside those that have links. */
    private static final int MAX_ROUTES = 1024;

    final Reactor reactor;
    final Transports transports;
    final LinkMonitor monitor;
    public final OpenLinks open;
    final SetupErrors errors = new SetupErrors();

    /** Whether a link may carry more than one stream. */
    final boolean sharesLinks;

    /** Whether a route opens further links before its first is full. */
    final boolean spreadsStreams;

    private final QueueBudget queued;
    private final LoadTrigger loadTrigger = new LoadTrigger();

    /** The servers that have a link, or have been asked for one in vain. Changed by the reactor. */
    private final Set<InetSocketAddress> askedServers = ConcurrentHashMap.newKeySet();

    // While either is set, no link is opened.
    private volatile boolean isExiting;
    private volatile boolean isSwitchedOff;

    // Owned by the reactor.
    private final Map<Route.Key, Route> routes = new LinkedHashMap<>(16, 0.75f, true);
    final PlainServers plainServers = new PlainServers();

    /** @param firstLinkCheck runs on the reactor before each link, and returns why no link may be made, or null */
    public LinkManager(
            Reactor reactor,
            Settings settings,
            Environment environment,
            StreamConfig config,
            QueueBudget queued,
            WarmUpYield warmUp,
            @Nullable Supplier<@Nullable FallbackCause> firstLinkCheck) {
        this.reactor = reactor;
        this.queued = queued;
        transports = new Transports(reactor, settings, warmUp, firstLinkCheck);
        monitor = new LinkMonitor(reactor);
        open = new OpenLinks(this, environment, config);
        spreadsStreams = settings.text(Setting.SHARED_LINKS) == null;
        sharesLinks = spreadsStreams || settings.isOn(Setting.SHARED_LINKS);
    }

    public void exit() {
        isExiting = true;
    }

    public void removeSocketFiles() {
        if (transports.folder != null) {
            transports.folder.removeAll();
        }
    }

    /** Whether shared memory can reach a server that has another address than the client. */
    public boolean hasShmFolder() {
        return transports.folder != null;
    }

    /** The servers' refusals may have been answers to the old rules' offers. */
    public void rulesChanged() {
        reactor.execute(() -> routes.values().forEach(route -> route.pause.linked()));
    }

    /** Empty until native code is loaded. */
    public List<Usage> memoryUsage() {
        LinkLimits limits = transports.limitsIfKnown();
        return limits == null
                ? List.of()
                : List.of(Usage.of("pinned", limits.pinned()), Usage.of("shm", limits.sharedBlocks()));
    }

    /** Empty until native code is loaded. */
    public List<Usage> linkUsage() {
        LinkLimits limits = transports.limitsIfKnown();
        return limits == null
                ? List.of()
                : List.of(
                        new Usage("own", open.list(false).size(), limits.preferredLinks()),
                        new Usage("shared", open.list(true).size(), limits.preferredLinks()));
    }

    public void switchOff(boolean off) {
        isSwitchedOff = off;
    }

    public boolean isSwitchedOff() {
        return isSwitchedOff;
    }

    private @Nullable Reason whySuspended() {
        FallbackCause gaveUp = GiveUp.cause();
        if (gaveUp != null) {
            return gaveUp.reason();
        }
        return isExiting ? Reason.EXITED : isSwitchedOff ? Reason.SWITCHED_OFF : null;
    }

    /** Has the reactor load native code and make its first-link check, unless it has been asked to before. */
    public void prepareSoon() {
        transports.prepareSoon();
    }

    /** Counts a read or a write on TCP, and returns whether the code for links is loaded or is being loaded. */
    boolean countWork(long bytes) {
        if (!transports.isPreparing() && loadTrigger.count(bytes, Clock.now())) {
            transports.prepareSoon();
        }
        return transports.isPreparing();
    }

    /** Waits, once for each kind of link, until its code is loaded. For any thread but the reactor. */
    public void awaitLoaded(Via via, AddressPair addresses) {
        LinkKind kind = transports.kindFor(via, addresses);
        if (kind != null) {
            transports.awaitLoaded(kind);
        }
    }

    /** Throws if no stream may be opened now. */
    void throwIfSuspended() throws LinkRefusedException {
        Reason obstacle = queued.isExceeded() ? Reason.MAX_QUEUED : whySuspended();
        if (obstacle != null) {
            throw new LinkRefusedException(FallbackCause.of(obstacle));
        }
    }

    /** Takes a share of {@code max-links}, if need be from an idle stream. For the reactor. */
    void reserveStream() throws LinkRefusedException {
        throwIfSuspended();
        Quota streams = transports.limits().streams();
        if (streams.tryTake(1)) {
            return;
        }
        if (monitor.evictIdle(null, false) == null) {
            throw new LinkRefusedException(Reason.MAX_LINKS, streams.used() + " links are in use");
        }
        streams.takeAnyway(1);
    }

    void releaseStream() {
        transports.limits().streams().giveBack(1);
    }

    /** Asks for a stream, and returns its route. The outcome is told exactly once, unless this throws. */
    Route join(LinkControl control, AddressPair addresses, Policy policy, Join.Outcome outcome)
            throws LinkRefusedException {

        LinkKind kind = transports.kindFor(policy.via(), addresses);
        transports.get(kind, policy.via(), addresses);
        transports.check();
        TcpPath tcp = kind == LinkKind.RDMA ? control.tcpPath() : TcpPath.UNKNOWN;
        Route route = routeFor(new Route.Key(
                addresses.client().getAddress(), addresses.server(), requireNonNull(kind), policy.rdma(), tcp.tos()));
        Join join = new Join(new Offer(addresses, policy.required(), sharesLinks), outcome);
        reserveStream();
        try {
            route.add(join, tcp);
        } catch (Throwable error) {
            releaseStream();
            throw error;
        }
        return route;
    }

    /** Whether this server has yet to be asked for a link. For any thread. Allocates nothing. */
    boolean isNew(InetSocketAddress server) {
        return !askedServers.contains(server);
    }

    /** For the reactor. */
    void willAsk(InetSocketAddress server) {
        if (askedServers.size() > MAX_ROUTES) {
            askedServers.clear();
        }
        askedServers.add(server);
    }

    void lastLinkEnded(InetSocketAddress server) {
        askedServers.remove(server);
    }

    private Route routeFor(Route.Key key) {
        Route route = routes.get(key);
        if (route == null) {
            for (Iterator<Route> oldest = routes.values().iterator();
                    routes.size() > MAX_ROUTES && oldest.hasNext(); ) {
                if (oldest.next().isUnused()) {
                    oldest.remove();
                }
            }
            route = new Route(this, key);
            routes.put(key, route);
        }
        return route;
    }

    /** Ends a join without a stream. */
    void fail(Join join, FallbackCause why) {
        releaseStream();
        join.outcome.failed(why);
    }

    /** Gives a new stream to its connection, or else gives it up and returns why. Throws nothing. */
    @Nullable
    Reason handOver(
            Connection connection, LinkStream stream, boolean isConnector, boolean wasAccepted, boolean isRequired) {
        Reason obstacle = whySuspended();
        if (obstacle == null) {
            LinkHandover handover = null;
            try {
                handover = new LinkHandover(stream, new LinkParameters(isConnector, wasAccepted, isRequired));
                connection.linkControl.handOver(handover);
                // The agent may have been switched off meanwhile, too early to see this stream.
                Reason suspended = whySuspended();
                if (suspended != null) {
                    connection.linkControl.leaveLink(FallbackCause.of(suspended));
                }
            } catch (Throwable error) {
                InternalErrors.record(error);
            }
            obstacle = handover == null ? Reason.INTERNAL_ERROR : handover.refusal();
        }
        if (obstacle != null) {
            giveUp(stream, obstacle);
        }
        return obstacle;
    }

    /** Rejects a stream that has a share of {@code max-links}. */
    void giveUp(LinkStream stream, Reason reason) {
        reject(stream, reason);
        releaseStream();
    }

    /** Closes a stream that no connection has used, and tells the peer why. Throws nothing. */
    void reject(LinkStream stream, Reason reason) {
        try {
            stream.reject(reason);
        } catch (Throwable error) {
            InternalErrors.record(error);
            stream.close();
        }
    }
}
