package io.rdmasock.core.setup;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.LinkControl;
import io.rdmasock.core.connection.LinkHandover;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.protocol.LinkParameters;
import io.rdmasock.core.protocol.StreamProtocol;
import io.rdmasock.core.wait.WarmUpYield;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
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
    private final QueueBudget queued;
    private final LoadTrigger loadTrigger = new LoadTrigger();
    private final Map<InetSocketAddress, EndpointHistory> histories = new ConcurrentHashMap<>();

    // While either is set, no link is opened.
    private volatile boolean isExiting;
    private volatile boolean isSwitchedOff;

    /** Owned by the reactor. */
    private final RefusalCache refusals = new RefusalCache();

    /** Owned by the reactor. */
    final PlainServers plainServers = new PlainServers();

    /** @param firstLinkCheck runs on the reactor before each link, and returns why no link may be made, or null */
    public LinkManager(
            Reactor reactor,
            Settings settings,
            QueueBudget queued,
            WarmUpYield warmUp,
            @Nullable Supplier<@Nullable FallbackCause> firstLinkCheck) {
        this.reactor = reactor;
        this.queued = queued;
        transports = new Transports(reactor, settings, warmUp, firstLinkCheck);
        monitor = new LinkMonitor(reactor);
    }

    public void exit() {
        isExiting = true;
    }

    public void switchOff(boolean off) {
        isSwitchedOff = off;
    }

    public boolean isSwitchedOff() {
        return isSwitchedOff;
    }

    private @Nullable Reason whySuspended() {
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
    public void awaitLoaded(LinkKind kind) {
        transports.awaitLoaded(kind);
    }

    /** Whether links are so plentiful that one may be wasted. */
    boolean hasAmpleRoom() {
        return reactor.hasNatives()
                && transports.limits().links().used() < transports.limits().preferredLinks() / 2;
    }

    /** Makes an offer, and calls {@code outcome} exactly once. If this throws, it has done neither. */
    void dial(LinkControl control, AddressPair addresses, Policy policy, LinkCallback outcome) {
        FallbackCause remembered = policy.required() ? null : refusals.recall(addresses.server());
        if (remembered != null) {
            outcome.failed(remembered);
            return;
        }
        Offer offer = new Offer(addresses, policy.required());
        LinkKind kind = policy.via().linkFor(addresses.onOneHost());
        Opening opening = new Opening(offer, kind, true, outcome);
        try {
            if (kind == null) {
                throw new LinkRefusedException(Reason.NO_ROUTE, "via=shm, and the server is on another host");
            }
            transports.check();
            Transport transport = transports.get(kind);
            TcpPath tcp = kind == LinkKind.RDMA ? control.tcpPath() : TcpPath.UNKNOWN;
            opening.takeQuota();
            transport.dial(offer, policy.rdma(), tcp, opening);
        } catch (LinkRefusedException refusal) {
            opening.failed(refusal.why());
        } catch (Throwable error) {
            InternalErrors.record(error);
            opening.failed(FallbackCause.of(Reason.INTERNAL_ERROR));
        }
    }

    /** Accepts or refuses the request, and calls {@code outcome} exactly once. If this throws, it has done neither. */
    void accept(LinkKind kind, LinkRequest request, Answer answer, RdmaOptions options, LinkCallback outcome) {
        Opening opening = new Opening(request.offer(), kind, false, outcome);
        FallbackCause why;
        try {
            transports.check();
            opening.takeQuota();
            request.accept(answer, options, opening);
            return;
        } catch (LinkRefusedException refusal) {
            why = refusal.why();
        } catch (Throwable error) {
            InternalErrors.record(error);
            why = FallbackCause.of(Reason.INTERNAL_ERROR);
        }
        if (!opening.isOver) {
            opening.failed(why);
            refuse(request, why.reason());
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

    /**
     * One link's set-up. It holds the link's share of the limit, and passes the first outcome on. Owned by the reactor.
     */
    private final class Opening implements LinkCallback {
        private final Offer offer;
        private final @Nullable LinkKind kind;
        private final boolean isConnector;
        private final LinkCallback outcome;
        private boolean holdsQuota;
        private boolean isOver;

        Opening(Offer offer, @Nullable LinkKind kind, boolean isConnector, LinkCallback outcome) {
            this.offer = offer;
            this.kind = kind;
            this.isConnector = isConnector;
            this.outcome = outcome;
        }

        void takeQuota() throws LinkRefusedException {
            Reason obstacle = queued.isExceeded() ? Reason.MAX_QUEUED : whySuspended();
            if (obstacle != null) {
                throw new LinkRefusedException(FallbackCause.of(obstacle));
            }
            LinkLimits limits = transports.limits();
            if (!limits.tryTakeLink(offer.required())) {
                monitor.evictIdleLink(null);
                if (!limits.tryTakeLink(offer.required())) {
                    throw new LinkRefusedException(
                            Reason.MAX_LINKS, limits.links().used() + " links are in use");
                }
            }
            holdsQuota = true;
        }

        @Override
        public void linked(Link link, Answer answer) {
            isOver = true;
            if (offer.features().containsAll(answer.features())) {
                if (isConnector) {
                    refusals.forget(offer.addresses().server());
                }
                outcome.linked(link, answer);
            } else {
                reject(link, Reason.PROTOCOL_ERROR);
                outcome.failed(FallbackCause.of(Reason.PROTOCOL_ERROR));
            }
        }

        @Override
        public void failed(FallbackCause why) {
            if (isOver) {
                return;
            }
            isOver = true;
            if (holdsQuota) {
                transports.limits().links().giveBack(1);
            }
            try {
                if (holdsQuota && why.reason() == Reason.MAX_PINNED) {
                    monitor.evictIdleLink(kind);
                }
                if (isConnector) {
                    refusals.remember(offer.addresses().server(), why);
                }
            } catch (Throwable error) {
                InternalErrors.record(error);
            }
            outcome.failed(why);
        }
    }

    /** Gives a new link to its connection, or else closes it and returns why. Throws nothing. */
    @Nullable
    Reason handOver(Connection connection, Link link, boolean isConnector, Answer answer, boolean isRequired) {
        Reason obstacle = whySuspended();
        if (obstacle == null) {
            LinkHandover handover = null;
            try {
                handover = new LinkHandover(link, new LinkParameters(isConnector, answer, isRequired));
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
        try {
            StreamProtocol.reject(link, reason);
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        close(link);
    }

    void close(Link link) {
        link.close();
        transports.limits().links().giveBack(1);
    }
}
