package io.rdmasock.core.connection;

import io.rdmasock.core.handshake.Refusal;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Reason;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Takes offers at a TCP listener's address and port, for as long as a listener there or a connection that one accepted
 * is open.
 */
public final class Endpoint {
    /** Offers for connections that were closed at once are still told why there is no link. */
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

    final InetSocketAddress address;

    private final Engine engine;

    // Guarded by the Reception.
    int listeners;
    int users;

    // Owned by the agent's thread.
    private final Map<LinkKind, Runnable> closers = new EnumMap<>(LinkKind.class);
    private final Backoff backoff = new Backoff();
    private boolean closed;

    Endpoint(Engine engine, InetSocketAddress address) {
        this.engine = engine;
        this.address = address;
    }

    /** The TCP listener that this was opened for has closed. */
    public void listenerClosed() {
        engine.reception.listenerClosed(this);
    }

    /** Tries again while another process has the address, as it does when a server is restarted without a gap. */
    void open() {
        boolean again = false;
        for (LinkKind kind : LinkKind.values()) {
            boolean reachable = kind == LinkKind.SHM || !address.getAddress().isLoopbackAddress();
            if (!closed && reachable && !closers.containsKey(kind) && engine.rules.mayAccept(address, kind)) {
                try {
                    closers.put(kind, listen(kind));
                } catch (Refusal refusal) {
                    again |= refusal.why().reason() == Reason.SETUP_FAILED;
                }
            }
        }
        if (again) {
            backoff.failed(Reactor.now());
            engine.reactor.at(backoff.until(), this::open);
        }
    }

    private Runnable listen(LinkKind kind) throws Refusal {
        return engine.links.transport(kind).listen(address, call -> engine.reception.answer(this, kind, call));
    }

    boolean covers(InetSocketAddress local) {
        return local.getPort() == address.getPort()
                && (address.getAddress().isAnyLocalAddress()
                        || address.getAddress().equals(local.getAddress()));
    }

    void closeIfStillUnused() {
        engine.reactor.after(LINGER_NANOS, () -> {
            if (!closed && engine.reception.retire(this)) {
                closed = true;
                closers.values().forEach(Runnable::run);
            }
        });
    }
}
