package io.rdmasock.core.setup;

import static java.util.Objects.requireNonNull;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.config.Via;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.LinkControl;
import io.rdmasock.core.connection.LinkHandover;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.SetupErrors;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.Usage;
import io.rdmasock.core.protocol.Environment;
import io.rdmasock.core.protocol.LinkParameters;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.WarmUpYield;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens and closes links within the limits. Links are opened on the reactor, and handed over and closed on any thread.
 */
public final class LinkManager {
    private static final int MAX_HISTORIES = 4096;

    final Reactor reactor;
    final Transports transports;
    final LinkMonitor monitor;
    public final SharedLinks sharedLinks;
    final SharingPolicy.Mode sharing;
    private final SetupErrors errors = new SetupErrors();
    private final QueueBudget queued;
    private final LoadTrigger loadTrigger = new LoadTrigger();
    private final Map<InetSocketAddress, EndpointHistory> histories = new ConcurrentHashMap<>();

    // While either is set, no link is opened.
    private volatile boolean isExiting;
    private volatile boolean isSwitchedOff;

    // Owned by the reactor.
    final RefusalCache refusals = new RefusalCache();
    private final Map<JoinDialer.Route, JoinDialer> dialers = new HashMap<>();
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
        sharedLinks = new SharedLinks(this, environment, config);
        sharing = settings.text(Setting.SHARED_LINKS) == null
                ? SharingPolicy.Mode.AUTO
                : settings.isOn(Setting.SHARED_LINKS) ? SharingPolicy.Mode.ALWAYS : SharingPolicy.Mode.NEVER;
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
        reactor.execute(refusals::clear);
    }

    /** Empty until native code is loaded. */
    public List<Usage> memoryUsage() {
        LinkLimits limits = transports.limitsIfKnown();
        return limits == null
                ? List.of()
                : List.of(Usage.of("pinned", limits.pinned()), Usage.of("shm", limits.sharedRendezvous()));
    }

    /** Empty until native code is loaded. */
    public List<Usage> linkUsage() {
        LinkLimits limits = transports.limitsIfKnown();
        return limits == null
                ? List.of()
                : List.of(
                        new Usage("own", limits.links().used(), limits.preferredLinks()),
                        Usage.of("shared", limits.sharedLinks()));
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

    EndpointHistory historyOf(InetSocketAddress server) {
        EndpointHistory history = histories.get(server);
        if (history == null) {
            if (histories.size() >= MAX_HISTORIES) {
                histories.clear();
            }
            history = new EndpointHistory();
            histories.put(server, history);
        }
        return history;
    }

    /** Waits, once for each kind of link, until its code is loaded. For any thread but the reactor. */
    public void awaitLoaded(Via via, AddressPair addresses) {
        LinkKind kind = transports.kindFor(via, addresses);
        if (kind != null) {
            transports.awaitLoaded(kind);
        }
    }

    /** Whether links are so plentiful that one may be wasted. */
    boolean hasAmpleRoom() {
        return reactor.hasNatives()
                && transports.limits().links().used() < transports.limits().preferredLinks() / 2;
    }

    /** Whether another connection may have a link of its own. */
    boolean hasRoom() {
        return !reactor.hasNatives()
                || transports.limits().links().used() < transports.limits().preferredLinks();
    }

    boolean hasRoomForSharedLink() {
        LinkLimits limits = transports.limitsIfKnown();
        return limits == null
                || limits.sharedLinks().used() < limits.sharedLinks().limit();
    }

    /** Why no link may be opened now, if so. */
    @Nullable
    Reason obstacle() {
        return queued.isExceeded() ? Reason.MAX_QUEUED : whySuspended();
    }

    /**
     * Makes an offer, and calls {@code outcome} exactly once. If this throws, it has done neither.
     *
     * @param use {@link LinkUse#OWN} or {@link LinkUse#SUBLINK}; a listener that does not share makes the former
     */
    void dial(LinkControl control, AddressPair addresses, Policy policy, LinkUse use, LinkCallback outcome) {
        FallbackCause remembered = policy.required() ? null : refusals.recall(addresses.server());
        if (remembered != null) {
            outcome.failed(remembered);
            return;
        }
        Offer offer = new Offer(addresses, policy.required());
        LinkKind kind = transports.kindFor(policy.via(), addresses);
        LinkOpening opening = new LinkOpening(this, offer, kind, use, true, outcome);
        try {
            Transport transport = transports.get(kind, policy.via(), addresses);
            transports.check();
            TcpPath tcp = kind == LinkKind.RDMA ? control.tcpPath() : TcpPath.UNKNOWN;
            opening.takeQuota();
            if (use == LinkUse.SUBLINK) {
                dialerFor(addresses, requireNonNull(kind), policy.rdma(), tcp).add(new Join(offer, opening));
            } else {
                transport.dial(offer, policy.rdma(), tcp, opening);
            }
        } catch (Throwable error) {
            opening.failed(errors.refusalFor(error).why());
        }
    }

    private JoinDialer dialerFor(AddressPair addresses, LinkKind kind, RdmaOptions options, TcpPath tcp) {
        JoinDialer.Route route =
                new JoinDialer.Route(addresses.client().getAddress(), addresses.server(), kind, options, tcp.tos());
        return dialers.computeIfAbsent(route, unused -> new JoinDialer(this, route, tcp));
    }

    void forget(JoinDialer dialer) {
        dialers.remove(dialer.route, dialer);
    }

    /** Calls {@code outcome} exactly once, and throws nothing. */
    void dialSharedLink(Offer offer, LinkKind kind, RdmaOptions options, TcpPath tcp, LinkCallback outcome) {
        LinkCallback callback = outcome;
        try {
            LinkOpening opening = new LinkOpening(this, offer, kind, LinkUse.SHARED, true, outcome);
            callback = opening;
            opening.takeQuota();
            transports.get(kind).dial(offer, options, tcp, opening);
        } catch (Throwable error) {
            callback.failed(errors.refusalFor(error).why());
        }
    }

    /** Accepts or refuses the request, and calls {@code outcome} exactly once. If this throws, it has done neither. */
    void accept(LinkKind kind, LinkRequest request, Answer answer, RdmaOptions options, LinkCallback outcome) {
        LinkUse use = answer.shared() ? LinkUse.SHARED : request.isJoin() ? LinkUse.SUBLINK : LinkUse.OWN;
        LinkOpening opening = new LinkOpening(this, request.offer(), kind, use, false, outcome);
        try {
            transports.check();
            opening.takeQuota();
            request.accept(answer, options, opening);
        } catch (Throwable error) {
            FallbackCause why = errors.refusalFor(error).why();
            if (!opening.isOver()) {
                opening.failed(why);
                refuse(request, why.reason());
            }
        }
    }

    /** Throws nothing. */
    static void refuse(LinkRequest request, Reason reason) {
        try {
            request.refuse(reason);
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
    }

    /** Gives a new link to its connection, or else closes it and returns why. Throws nothing. */
    @Nullable
    Reason handOver(Connection connection, Link link, boolean isConnector, Answer answer, boolean isRequired) {
        Reason obstacle = whySuspended();
        if (obstacle == null) {
            LinkHandover handover = null;
            try {
                handover = new LinkHandover(link, new LinkParameters(isConnector, answer.ready(), isRequired));
                connection.linkControl.handOver(handover);
                // The agent may have been switched off meanwhile, too early to see this link.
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
            reject(link, obstacle);
        }
        return obstacle;
    }

    /** Closes a link that no stream has used, and tells the peer why. */
    void reject(Link link, Reason reason) {
        reject(link, useOf(link), reason);
    }

    void reject(Link link, LinkUse use, Reason reason) {
        try {
            StreamProtocol.reject(link, reason);
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        close(link, use);
    }

    /** For a connection's link. */
    static LinkUse useOf(Link link) {
        return link.sharedLink() == null ? LinkUse.OWN : LinkUse.SUBLINK;
    }

    void close(Link link, LinkUse use) {
        link.close();
        transports.limits().of(use).giveBack(1);
    }
}
