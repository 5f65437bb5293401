package io.rdmasock.core.connection;

import io.rdmasock.core.config.Policy;
import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.handshake.Offer;
import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stream.Terms;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The listening side: it matches offers with the connections that the application has accepted. */
final class Reception {
    private final Engine engine;
    private final Map<Ends, Connection> accepted = new ConcurrentHashMap<>();
    private final PendingLinks pending;
    /** Guarded by this, as are the endpoints' counts. */
    private final Map<InetSocketAddress, Endpoint> endpoints = new HashMap<>();

    Reception(Engine engine) {
        this.engine = engine;
        pending = new PendingLinks(engine.reactor, engine.links);
    }

    synchronized Endpoint listen(InetSocketAddress address) {
        Endpoint endpoint = endpoints.get(address);
        if (endpoint == null) {
            endpoint = new Endpoint(engine, address);
            endpoints.put(address, endpoint);
            engine.reactor.execute(endpoint::open);
        }
        endpoint.listeners++;
        endpoint.users++;
        return endpoint;
    }

    synchronized void listenerClosed(Endpoint endpoint) {
        endpoint.listeners--;
        release(endpoint);
    }

    private synchronized void release(Endpoint endpoint) {
        if (--endpoint.users == 0) {
            endpoint.closeIfStillUnused();
        }
    }

    synchronized boolean retire(Endpoint endpoint) {
        return endpoint.users == 0 && endpoints.remove(endpoint.address, endpoint);
    }

    private synchronized boolean isListening(Endpoint endpoint) {
        return endpoint.listeners > 0;
    }

    void add(Connection connection, Endpoint endpoint) {
        synchronized (this) {
            endpoint.users++;
        }
        accepted.put(connection.ends(), connection);
        if (!pending.isEmpty()) {
            match(connection.ends());
        }
    }

    void remove(Connection connection, Endpoint endpoint) {
        accepted.remove(connection.ends(), connection);
        release(endpoint);
    }

    /** The accepting thread and the agent's each add their half first, so at least one of them finds both. */
    private void match(Ends ends) {
        Connection connection = accepted.get(ends);
        PendingLinks.Waiting waiting = connection == null ? null : pending.claim(ends);
        if (connection != null && waiting != null) {
            connection.attach(waiting.link(), waiting.terms());
        }
    }

    /** For the agent's thread. */
    void answer(Endpoint endpoint, LinkKind kind, Transport.Call call) {
        Offer offer = call.offer();
        try {
            if (!endpoint.covers(offer.ends().server())) {
                throw new Refusal(Cause.of(Reason.UNKNOWN_CONNECTION));
            }
            Policy policy = engine.rules.forAccepted(
                    offer.ends().server(), offer.ends().client().getAddress());
            if (!policy.via().allows(kind)) {
                throw new Refusal(Cause.of(Reason.REFUSED_BY_RULE));
            }
            engine.links.accept(kind, call, verdict(endpoint, offer.ends()), policy.device(), new Transport.Outcome() {
                @Override
                public void linked(Link link, Answer answer) {
                    linkOpened(offer.ends(), link, new Terms(false, answer, offer.required()));
                }

                @Override
                public void failed(Cause why) {
                    note(offer.ends(), why);
                }
            });
        } catch (Refusal refusal) {
            note(offer.ends(), refusal.why());
            call.refuse(refusal.why().reason());
        }
    }

    private Answer verdict(Endpoint endpoint, Ends ends) throws Refusal {
        Connection connection = accepted.get(ends);
        Reason obstacle;
        if (connection != null) {
            obstacle = connection.whyNoLink();
        } else if (!isListening(endpoint)) {
            obstacle = Reason.UNKNOWN_CONNECTION;
        } else {
            obstacle = pending.whyNoRoom(ends);
        }
        if (obstacle != null) {
            throw new Refusal(Cause.of(obstacle));
        }
        return connection == null ? Answer.PENDING : Answer.READY;
    }

    private void linkOpened(Ends ends, Link link, Terms terms) {
        Connection connection = accepted.get(ends);
        if (connection != null) {
            connection.attach(link, terms);
        } else {
            pending.add(ends, new PendingLinks.Waiting(link, terms));
            match(ends);
        }
    }

    private void note(Ends ends, Cause why) {
        Connection connection = accepted.get(ends);
        if (connection != null && why.reason() != Reason.ALREADY_LINKED) {
            connection.update(() -> connection.history.note(why));
        }
    }
}
