package io.rdmasock.core.engine;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.GiveUp;
import io.rdmasock.core.common.LinkKind;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.QueueBudget;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.config.Via;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.ConnectionAddresses;
import io.rdmasock.core.connection.ConnectionContext;
import io.rdmasock.core.connection.ConnectionListener;
import io.rdmasock.core.connection.PlainSocket;
import io.rdmasock.core.link.LinkInfo;
import io.rdmasock.core.link.LinkTerms;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.metrics.Totals;
import io.rdmasock.core.metrics.Usage;
import io.rdmasock.core.protocol.StreamConfig;
import io.rdmasock.core.setup.LinkAcceptor;
import io.rdmasock.core.setup.LinkConnector;
import io.rdmasock.core.setup.LinkListener;
import io.rdmasock.core.setup.LinkManager;
import io.rdmasock.core.wait.AdaptiveSpin;
import io.rdmasock.core.wait.SpinRoom;
import io.rdmasock.core.wire.AddressPair;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Wires the parts of the core together, and knows all of a process's selected connections. Safe for any thread. */
public final class Engine {
    /** A peer whose application is not reading answers at its next check of the link. */
    private static final long ROUND_TRIP_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(300);

    private final Reactor reactor = new Reactor();
    private final Totals totals = new Totals();
    private final Set<Connection> live = ConcurrentHashMap.newKeySet();
    private final QueueBudget queued;
    private final ConnectionContext context;
    private final LinkManager links;
    private final LinkAcceptor acceptor;

    /** For an engine whose links need no check. */
    public Engine(Rules rules, Settings settings) {
        this(rules, settings, null);
    }

    /** @param firstLinkCheck runs on the reactor before each link, and returns why no link may be made, or null */
    public Engine(Rules rules, Settings settings, @Nullable Supplier<@Nullable FallbackCause> firstLinkCheck) {
        StreamConfig config = new StreamConfig(
                settings.numberOr(Setting.EAGER_LIMIT, LinkTerms.OWN_EAGER_LIMIT),
                settings.number(Setting.STALL_TIMEOUT),
                settings.number(Setting.IDLE_TIMEOUT),
                settings.number(Setting.ZERO_COPY));
        queued = new QueueBudget(settings.number(Setting.MAX_QUEUED));
        context = new ConnectionContext(
                new SystemEnvironment(queued),
                config,
                new SpinRoom(settings.number(Setting.SPIN), reactor),
                reactor,
                totals,
                live);
        links = new LinkManager(
                reactor, settings, context.environment(), config, queued, context.spins().warmUp, firstLinkCheck);
        acceptor = new LinkAcceptor(links, rules);

        GiveUp.onGivingUp(() -> reactor.execute(acceptor::reopenListeners));
        reactor.onBroken(this::stopRelyingOnReactor);
    }

    public AdaptiveSpin newSpin() {
        return new AdaptiveSpin(context.spins());
    }

    public Rules rules() {
        return acceptor.rules();
    }

    /** Links that the rules forbid move back. It looks names up, so it is not for the reactor. */
    public void useRules(Rules next) {
        acceptor.useRules(next);
        links.rulesChanged();
        for (Connection connection : live) {
            connection.linkControl.applyRules(next);
        }
    }

    public List<Usage> memoryUsage() {
        List<Usage> all = new ArrayList<>(links.memoryUsage());
        all.add(new Usage("queued", queued.used(), queued.limit()));
        return all;
    }

    public List<Usage> linkUsage() {
        return links.linkUsage();
    }

    public long spinNanos() {
        return context.spins().spunNanos();
    }

    /** Times a round trip on each link, and waits a little for the answers. Not for the reactor. */
    public void timeRoundTrips() {
        for (Connection connection : live) {
            connection.linkControl.timeRoundTrip();
        }
        long deadline = Clock.now() + ROUND_TRIP_WAIT_NANOS;
        for (Connection connection : live) {
            while (connection.linkControl.isTimingRoundTrip() && Clock.now() < deadline) {
                LockSupport.parkNanos(ROUND_TRIP_WAIT_NANOS / 100);
            }
        }
    }

    public Totals totals() {
        return totals;
    }

    public long queuedBytes() {
        return queued.used();
    }

    public List<LinkInfo> sharedLinks() {
        return links.open.list(true);
    }

    public Reactor reactor() {
        return reactor;
    }

    /** The open connections. It also brings the totals up to date. */
    public List<ConnectionSnapshot> snapshots() {
        List<ConnectionSnapshot> snapshots = new ArrayList<>();
        for (Connection connection : live) {
            ConnectionSnapshot snapshot = connection.linkControl.snapshot();
            if (snapshot != null) {
                snapshots.add(snapshot);
            }
        }
        return snapshots;
    }

    /** Moves every stream back to TCP and keeps it there, or lets busy ones move again. */
    public void switchOff(boolean off) {
        if (off != links.isSwitchedOff()) {
            Log.info(off ? "switched off: all connections use TCP" : "switched on");
        }
        links.switchOff(off);
        if (off) {
            for (Connection connection : live) {
                connection.linkControl.leaveLink(FallbackCause.of(Reason.SWITCHED_OFF));
            }
            links.open.retireAll(FallbackCause.of(Reason.SWITCHED_OFF));
        }
    }

    private void stopRelyingOnReactor() {
        switchOff(true);
        for (Connection connection : live) {
            connection.linkControl.finishConnect(FallbackCause.of(Reason.INTERNAL_ERROR));
        }
    }

    public boolean isSwitchedOff() {
        return links.isSwitchedOff();
    }

    /** Whether a connection to this address may be selected. */
    public boolean mayConnect(InetSocketAddress remote) {
        return rules().forConnect(remote).via() != Via.TCP;
    }

    /** Takes charge of a socket whose connect has begun, unless it is to be left alone. */
    public @Nullable Connection connecting(PlainSocket socket, InetSocketAddress server, long connectNanos) {
        Rules rules = rules();
        Policy policy = rules.forConnect(server);
        ConnectionAddresses addresses = ConnectionAddresses.connecting(socket, server, connectNanos);
        // Only via=shm needs the local address here, whose look-up is a system call.
        boolean isOutOfReach = policy.via() == Via.SHM
                && !links.hasShmFolder()
                && !server.getAddress().isLoopbackAddress()
                && !addresses.pair().onOneHost();
        if (policy.via() == Via.TCP || (isOutOfReach && !policy.required())) {
            return null;
        }
        if (policy.required()) {
            links.prepareSoon();
        }
        Connection connection = add(socket, addresses, policy.required(), new LinkConnector(links, policy, server));
        followReloadsSince(rules, connection);
        return connection;
    }

    /** A reload does not see a connection that is not live yet. A listener checks its rules at each offer anyway. */
    @SuppressWarnings("ReferenceEquality")
    private void followReloadsSince(Rules first, Connection connection) {
        for (Rules applied = first; applied != rules(); ) {
            applied = rules();
            connection.linkControl.applyRules(applied);
        }
    }

    private Connection add(
            PlainSocket socket, ConnectionAddresses addresses, boolean isRequired, ConnectionListener listener) {
        Log.releaseNotices();
        Connection connection = new Connection(context, socket, addresses, isRequired, listener);
        live.add(connection);
        return connection;
    }

    /** Waits, once for each kind of link, until the code for this connecting socket's kind is loaded. */
    public void awaitLoaded(Connection connection) {
        AddressPair addresses = connection.linkControl.addresses();
        if (addresses != null) {
            links.awaitLoaded(rules().forConnect(addresses.server()).via(), addresses);
        }
    }

    /** Starts taking offers for a TCP listener, unless no rule could select a connection to it. */
    public @Nullable LinkListener listening(InetSocketAddress local) {
        // On this thread, because the reactor must not block in a look-up when an offer comes.
        rules().resolveNamesFor(local.getPort());
        boolean wanted = rules().mayAccept(local, LinkKind.SHM) || rules().mayAccept(local, LinkKind.RDMA);
        if (!wanted) {
            return null;
        }
        Log.releaseNotices();
        return acceptor.listen(local);
    }

    /** Takes charge of an accepted socket, unless it is to be left alone. */
    public @Nullable Connection accepted(LinkListener listener, PlainSocket socket, AddressPair addresses) {
        Policy policy =
                rules().forAccepted(addresses.server(), addresses.client().getAddress());
        if (policy.via() == Via.TCP) {
            return null;
        }
        return add(
                socket,
                ConnectionAddresses.accepted(socket, addresses),
                policy.required(),
                acceptor.listenerFor(listener, addresses, policy));
    }

    /** Delivers what the application wrote, and completes the totals. */
    public void exit() {
        links.exit();
        ExitFlush.run(live);
    }

    /** Deletes this process's files in {@code shm-dir}. */
    public void removeSocketFiles() {
        links.removeSocketFiles();
    }
}
