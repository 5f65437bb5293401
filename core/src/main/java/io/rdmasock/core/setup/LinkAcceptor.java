package io.rdmasock.core.setup;

import io.rdmasock.bindings.libc.TcpOwners;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.ConnectionListener;
import io.rdmasock.core.link.Channel;
import io.rdmasock.core.link.LinkCallback;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.Answer;
import io.rdmasock.core.wire.LinkRefusedException;
import io.rdmasock.core.wire.Offer;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The listening end of set-up. It answers offers and joins, and matches their streams with the connections that the application
 * accepts.
 */
public final class LinkAcceptor {
    private final LinkManager links;

    /** Replaced when the rules are reloaded. */
    private volatile Rules rules;

    private final Map<AddressPair, Connection> accepted = new ConcurrentHashMap<>();
    private final PendingStreams pending;

    /** Guarded by this, as are the listeners' counts. */
    private final Map<InetSocketAddress, LinkListener> listeners = new HashMap<>();

    public LinkAcceptor(LinkManager links, Rules rules) {
        this.links = links;
        this.rules = rules;
        pending = new PendingStreams(links);
    }

    public synchronized LinkListener listen(InetSocketAddress address) {
        LinkListener listener = listeners.get(address);
        if (listener == null) {
            listener = new LinkListener(this, links, address);
            listeners.put(address, listener);
        }
        listener.openSoon();
        listener.tcpListeners++;
        listener.users++;
        return listener;
    }

    public Rules rules() {
        return rules;
    }

    /** Not for the reactor, which must find the names that it needs looked up already. */
    public void useRules(Rules next) {
        for (LinkListener listener : allListeners()) {
            next.resolveNamesFor(listener.address.getPort());
        }
        rules = next;
        reopenListeners();
    }

    /** Has each listener look again at whether it may take offers. */
    public void reopenListeners() {
        for (LinkListener listener : allListeners()) {
            listener.openSoon();
        }
    }

    private synchronized List<LinkListener> allListeners() {
        return List.copyOf(listeners.values());
    }

    synchronized void listenerClosed(LinkListener listener) {
        listener.tcpListeners--;
        release(listener);
    }

    private synchronized void release(LinkListener listener) {
        if (--listener.users == 0) {
            listener.closeLaterIfUnused();
        }
    }

    synchronized boolean retire(LinkListener listener) {
        return listener.users == 0 && listeners.remove(listener.address, listener);
    }

    synchronized boolean isListening(LinkListener listener) {
        return listener.tcpListeners > 0;
    }

    /** Returns the listener for a connection that the application has accepted. */
    public ConnectionListener listenerFor(LinkListener listener, AddressPair addresses, Policy policy) {
        return new AcceptedConnection(listener, addresses, policy);
    }

    private final class AcceptedConnection extends LinkOwner {
        private final LinkListener listener;
        private final AddressPair addresses;

        /** Guarded by the acceptor. */
        private boolean isCounted;

        /** Written when the rules are reloaded, which one thread at a time does. */
        private volatile Policy policy;

        AcceptedConnection(LinkListener listener, AddressPair addresses, Policy policy) {
            super(LinkAcceptor.this.links);
            this.policy = policy;
            this.listener = listener;
            this.addresses = addresses;
        }

        @Override
        public void started(Connection connection) {
            super.started(connection);
            synchronized (LinkAcceptor.this) {
                listener.users++;
                isCounted = true;
            }
            accepted.put(addresses, connection);
            PendingStreams.Entry waiting = pending.isEmpty() ? null : pending.claim(addresses);
            if (waiting != null) {
                handOver(connection, waiting.stream, waiting.offer);
            }
        }

        @Override
        public @Nullable Reason applyRules(Rules next, Supplier<@Nullable LinkKind> present) {
            Policy before = policy;
            policy = next.forAccepted(addresses.server(), addresses.client().getAddress());
            LinkKind inUse = present.get();
            return inUse == null || policy.keepsLink(inUse, before) ? null : Reason.REFUSED_BY_RULE;
        }

        /** The two ends load their code side by side. */
        @Override
        public void carried(long bytes) {
            links.countWork(bytes);
        }

        @Override
        public void closed() {
            synchronized (LinkAcceptor.this) {
                if (isCounted) {
                    accepted.remove(addresses, connection());
                    isCounted = false;
                    release(listener);
                }
            }
        }
    }

    /** Throws nothing, because the stream may be the connection's by then. */
    private void handOver(Connection connection, LinkStream stream, Offer offer) {
        Reason obstacle = links.handOver(connection, stream, false, true, offer.required());
        if (obstacle != null) {
            note(offer, FallbackCause.of(obstacle));
            return;
        }
        try {
            if (!allows(offer.addresses(), stream.link.channel.kind())) {
                // The rules have been reloaded since the answer, too early to see this link.
                connection.linkControl.leaveLink(FallbackCause.of(Reason.REFUSED_BY_RULE));
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
    }

    private boolean allows(AddressPair addresses, LinkKind kind) {
        return rules.forAccepted(addresses.server(), addresses.client().getAddress())
                .via()
                .allows(kind);
    }

    /** Throws unless the rules allow the connection a link of this kind. */
    Policy policyFor(AddressPair addresses, LinkKind kind) throws LinkRefusedException {
        Policy policy = rules.forAccepted(addresses.server(), addresses.client().getAddress());
        if (!policy.via().allows(kind)) {
            throw new LinkRefusedException(FallbackCause.of(Reason.REFUSED_BY_RULE));
        }
        return policy;
    }

    /** See {@link OfferTaker#optionsOf}. */
    @Nullable
    RdmaOptions optionsOf(LinkListener listener, AddressPair addresses) {
        Policy policy = rules.forAccepted(addresses.server(), addresses.client().getAddress());
        return policy.via().allows(LinkKind.RDMA) && isHostConnected(listener, addresses) ? policy.rdma() : null;
    }

    /** Any of the host's connections to that server will do, since a link outlives the one that asked for it. */
    private boolean isHostConnected(LinkListener listener, AddressPair addresses) {
        if (accepted.containsKey(addresses)
                || (isListening(listener) && TcpOwners.isEstablished(addresses.server(), addresses.client()))) {
            return true;
        }
        for (AddressPair other : accepted.keySet()) {
            if (other.client().getAddress().equals(addresses.client().getAddress())
                    && other.server().equals(addresses.server())) {
                return true;
            }
        }
        return false;
    }

    /** Accepts or refuses the offer of a link. Throws nothing. For the reactor. */
    void answer(LinkListener listener, LinkKind kind, LinkRequest request) {
        Offer offer = request.offer();
        AddressPair addresses = offer.addresses();
        Opening opening = null;
        try {
            if (!listener.covers(addresses.server())) {
                throw new LinkRefusedException(FallbackCause.of(Reason.UNKNOWN_CONNECTION));
            }
            RdmaOptions options = rules.forAccepted(
                            addresses.server(), addresses.client().getAddress())
                    .rdma();
            if (!request.mayComeFromClient(options)) {
                // A stranger's offer leaves no mark on the connection.
                refuse(request, Reason.WRONG_OWNER);
                return;
            }
            policyFor(addresses, kind);
            if (kind == LinkKind.RDMA && options.discovers() && !isHostConnected(listener, addresses)) {
                // A stale or false answer has sent the client here. It would put all its later streams on this link.
                throw new LinkRefusedException(FallbackCause.of(Reason.UNKNOWN_CONNECTION));
            }
            checkMayLink(listener, addresses);
            links.transports.check();
            links.throwIfSuspended();
            Opening attempt = new Opening(kind, offer, new JoinReceiver(links, this, listener, addresses, options));
            links.open.reserve(offer.required());
            opening = attempt;
            request.accept(new Answer(offer.shared() && links.sharesLinks), options, opening);
        } catch (Throwable error) {
            FallbackCause why = links.errors.refusalFor(error).why();
            if (opening == null) {
                note(offer, why);
            } else {
                opening.failed(why);
            }
            refuse(request, why.reason());
        }
    }

    private static void refuse(LinkRequest request, Reason reason) {
        try {
            request.refuse(reason);
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
    }

    /** Holds a link's share of its limit until the first outcome. */
    private final class Opening implements LinkCallback {
        private final LinkKind kind;
        private final Offer offer;
        private final JoinReceiver joins;
        private boolean isOver;

        Opening(LinkKind kind, Offer offer, JoinReceiver joins) {
            this.kind = kind;
            this.offer = offer;
            this.joins = joins;
        }

        @Override
        public void linked(Channel channel, Answer sent) {
            isOver = true;
            joins.start(channel, sent.shared());
        }

        @Override
        public void failed(FallbackCause why) {
            if (!isOver) {
                isOver = true;
                note(offer, why);
                try {
                    links.open.cancel(kind, why);
                } catch (Throwable error) {
                    InternalErrors.record(error);
                }
            }
        }
    }

    /** Answers a join, and takes its stream over. If this throws, the stream is still the caller's. For the reactor. */
    void join(LinkListener listener, LinkStream stream, Offer offer) throws LinkRefusedException {
        checkMayLink(listener, offer.addresses());
        links.reserveStream();
        Connection connection;
        try {
            connection = pending.answer(stream, offer, accepted);
        } catch (Throwable error) {
            links.releaseStream();
            throw error;
        }
        if (connection != null) {
            handOver(connection, stream, offer);
        }
    }

    /** Throws if the connection, accepted or not, can't have a link. */
    private void checkMayLink(LinkListener listener, AddressPair addresses) throws LinkRefusedException {
        Connection connection = accepted.get(addresses);
        Reason obstacle;
        if (connection != null) {
            obstacle = connection.linkControl.whyNoLink();
        } else if (!isListening(listener)) {
            obstacle = Reason.UNKNOWN_CONNECTION;
        } else {
            obstacle = pending.contains(addresses) ? Reason.ALREADY_LINKED : null;
        }
        if (obstacle != null) {
            throw new LinkRefusedException(FallbackCause.of(obstacle));
        }
    }

    /** Throws nothing. */
    void note(Offer offer, FallbackCause why) {
        try {
            Connection connection = accepted.get(offer.addresses());
            if (connection != null && why.reason() != Reason.ALREADY_LINKED) {
                connection.linkControl.note(why);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
    }
}
