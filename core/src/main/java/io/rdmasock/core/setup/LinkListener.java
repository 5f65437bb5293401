package io.rdmasock.core.setup;

import io.rdmasock.core.common.Backoff;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.RdmaOptions;
import io.rdmasock.core.link.LinkRequest;
import io.rdmasock.core.link.OfferTaker;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.wire.AddressPair;
import io.rdmasock.core.wire.LinkRefusedException;
import java.net.InetSocketAddress;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Takes offers at a TCP listener's address and port. It stays open for as long as a TCP listener there, or a connection
 * that one accepted, is open. Once it has only connections, it gives way to the next TCP listener at its address.
 */
public final class LinkListener {
    /** Offers for connections that were closed at once are still told why there is no link. */
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

    final InetSocketAddress address;

    private final LinkAcceptor acceptor;
    private final LinkManager links;

    private final Timer openTimer = new Timer(this::open);
    private final Timer closeTimer = new Timer(this::closeIfUnused);

    // Guarded by the acceptor.
    int tcpListeners;
    int users;

    // Owned by the reactor.
    private final Map<LinkKind, Runnable> closers = new EnumMap<>(LinkKind.class);
    private final Map<LinkKind, List<RdmaOptions>> openedWith = new EnumMap<>(LinkKind.class);
    private final Backoff backoff = new Backoff();
    private boolean closed;

    /** Set while only connections are left, and no successor has come. */
    private @Nullable SuccessorWatch watch;

    private boolean isSuperseded;

    LinkListener(LinkAcceptor acceptor, LinkManager links, InetSocketAddress address) {
        this.acceptor = acceptor;
        this.links = links;
        this.address = address;
    }

    /** The TCP listener that this was opened for has closed. */
    public void listenerClosed() {
        acceptor.listenerClosed(this);
        openSoon();
    }

    void openSoon() {
        links.reactor.schedule(openTimer, 0);
    }

    /** Follows the present rules. Tries again while another process has the address, as it does when a server is restarted without a gap. */
    private void open() {
        followTcpListeners();
        boolean again = false;
        boolean isTaken = false;
        for (LinkKind kind : LinkKind.values()) {
            boolean reachable = kind == LinkKind.SHM || !address.getAddress().isLoopbackAddress();
            List<RdmaOptions> options = isSuperseded || GiveUp.cause() != null
                    ? List.of()
                    : acceptor.rules().optionsFor(address, kind);
            if (closers.containsKey(kind) && needsClosing(kind, options)) {
                closers.remove(kind).run();
            }
            if (!closed && reachable && !closers.containsKey(kind) && !options.isEmpty()) {
                try {
                    openedWith.put(kind, options);
                    closers.put(kind, links.transports.get(kind).listen(address, options, new Taker(kind)));
                } catch (LinkRefusedException refusal) {
                    Reason reason = refusal.why().reason();
                    isTaken |= reason == Reason.SETUP_FAILED;
                    again |= isTaken || reason == Reason.INTERNAL_ERROR;
                }
            }
        }
        if (again) {
            backoff.failed(Clock.now());
            links.reactor.schedule(
                    openTimer, isTaken ? backoff.untilAtMost(Transport.ADDRESS_RETRY_NANOS) : backoff.until());
        }
    }

    private final class Taker implements OfferTaker {
        private final LinkKind kind;

        Taker(LinkKind kind) {
            this.kind = kind;
        }

        @Override
        public void answer(LinkRequest request) {
            acceptor.answer(LinkListener.this, kind, request);
        }

        @Override
        public @Nullable RdmaOptions optionsOf(AddressPair connection) {
            return covers(connection.server()) ? acceptor.optionsOf(LinkListener.this, connection) : null;
        }
    }

    private void followTcpListeners() {
        if (closed || GiveUp.cause() != null) {
            stopWatching();
            return;
        }
        if (acceptor.isListening(this)) {
            isSuperseded = false;
            stopWatching();
            SuccessorWatch.announce(address);
        } else if (watch == null && !isSuperseded) {
            // A server that accepts only once may have closed its listener before its predecessor knew of it.
            SuccessorWatch.announce(address);
            watch = new SuccessorWatch(links.reactor, address, this::giveWay);
            watch.start();
        }
    }

    /** Links that are open stay so. If the new TCP listener is one of this object's own, {@link #open} undoes this. */
    private void giveWay() {
        openSoon();
        isSuperseded = true;
        stopWatching();
    }

    private void stopWatching() {
        if (watch != null) {
            watch.stop();
            watch = null;
        }
    }

    /** Whether another listener takes this address's offers now. For the reactor. */
    boolean isSuperseded() {
        return isSuperseded;
    }

    private boolean needsClosing(LinkKind kind, List<RdmaOptions> options) {
        return options.isEmpty() || (kind == LinkKind.RDMA && !options.equals(openedWith.get(kind)));
    }

    /** For the reactor. */
    boolean isClosed() {
        return closed;
    }

    boolean covers(InetSocketAddress local) {
        return local.getPort() == address.getPort()
                && (address.getAddress().isAnyLocalAddress()
                        || address.getAddress().equals(local.getAddress()));
    }

    void closeLaterIfUnused() {
        links.reactor.schedule(closeTimer, Clock.now() + LINGER_NANOS);
    }

    private void closeIfUnused() {
        closed = closed || acceptor.retire(this);
        if (closed) {
            stopWatching();
            for (LinkKind kind : LinkKind.values()) {
                Runnable closer = closers.remove(kind);
                if (closer != null) {
                    closer.run();
                }
            }
        }
    }
}
