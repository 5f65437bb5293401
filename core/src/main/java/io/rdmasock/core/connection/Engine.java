package io.rdmasock.core.connection;

import io.rdmasock.core.config.Policy;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.config.Via;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.LinkKind;
import io.rdmasock.core.stats.Log;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stats.Standing;
import io.rdmasock.core.stats.Totals;
import io.rdmasock.core.stream.Host;
import io.rdmasock.core.stream.Stream;
import io.rdmasock.core.stream.Tuning;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** All of a process's selected connections. Safe for any thread. */
public final class Engine {
    /** At exit, how long a peer may take nothing of the last bytes before they are given up. */
    private static final long EXIT_PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(10);

    private static final long EXIT_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    final Rules rules;
    final Tuning tuning;
    final Host host = new NativeHost();
    final Reactor reactor = new Reactor();
    final Totals totals = new Totals();
    final Links links;
    final Reception reception;
    final EarlyOffers earlyOffers;

    private final long spinNanos;
    private final Set<Connection> live = ConcurrentHashMap.newKeySet();

    public Engine(Rules rules, Settings settings) {
        this.rules = rules;
        tuning = new Tuning(
                settings.numberOr(Setting.EAGER_LIMIT, Tuning.ONE_FRAME),
                settings.number(Setting.STALL_TIMEOUT),
                settings.number(Setting.IDLE_TIMEOUT));
        spinNanos = settings.number(Setting.SPIN);
        links = new Links(reactor, settings);
        reception = new Reception(this);
        earlyOffers = new EarlyOffers(reactor, links);
    }

    public Spinner newSpinner() {
        return new Spinner(spinNanos);
    }

    public Totals totals() {
        return totals;
    }

    public Reactor reactor() {
        return reactor;
    }

    /** The open connections. It also brings the totals up to date. */
    public List<Standing> standings() {
        List<Standing> standings = new ArrayList<>();
        for (Connection connection : live) {
            Standing standing = connection.standing();
            if (standing != null) {
                standings.add(standing);
            }
        }
        return standings;
    }

    /** Moves every stream back to TCP and keeps it there, or lets busy ones move again. */
    public void switchOff(boolean off) {
        if (off != links.switchedOff) {
            Log.line(off ? "switched off: all connections use TCP" : "switched on");
        }
        links.switchedOff = off;
        if (off) {
            live.forEach(connection -> connection.leaveLink(Cause.of(Reason.SWITCHED_OFF)));
        }
    }

    public boolean isSwitchedOff() {
        return links.switchedOff;
    }

    /** Whether a connection to this address may be selected. */
    public boolean mayConnect(InetSocketAddress remote) {
        return rules.forConnect(remote).via() != Via.TCP;
    }

    /** Takes charge of a socket whose connect has begun, unless it is to be left alone. */
    public @Nullable Connection connecting(PlainSocket socket, InetSocketAddress server) {
        Policy policy = rules.forConnect(server);
        // Only this rule needs the local address, whose look-up is a system call.
        boolean mayBeOutOfReach =
                policy.via() == Via.SHM && !server.getAddress().isLoopbackAddress();
        Ends ends = mayBeOutOfReach ? new Ends(socket.localAddress(), server) : null;
        boolean outOfReach = ends != null && !ends.onOneHost();
        if (policy.via() == Via.TCP || (outOfReach && !policy.required())) {
            return null;
        }
        Connection connection = new Connection(this, socket, ends, server, policy, null);
        live.add(connection);
        // The native code loads while the connection shows whether it is busy.
        reactor.needSoon();
        return connection;
    }

    /** Waits, once for each kind of link, until the code for this connection's kind is loaded. */
    public void awaitLoaded(Connection connection) {
        LinkKind kind = connection.linkKind();
        if (kind != null) {
            links.awaitLoaded(kind);
        }
    }

    /** Starts taking offers for a TCP listener, unless no rule could select a connection to it. */
    public @Nullable Endpoint listening(InetSocketAddress local) {
        boolean wanted = rules.mayAccept(local, LinkKind.SHM) || rules.mayAccept(local, LinkKind.RDMA);
        return wanted ? reception.listen(local) : null;
    }

    /** Takes charge of an accepted socket, unless it is to be left alone. */
    public @Nullable Connection accepted(Endpoint endpoint, PlainSocket socket, Ends ends) {
        Policy policy = rules.forAccepted(ends.server(), ends.client().getAddress());
        if (policy.via() == Via.TCP) {
            return null;
        }
        Connection connection = new Connection(this, socket, ends, ends.server(), policy, endpoint);
        live.add(connection);
        return connection;
    }

    void forget(Connection connection) {
        live.remove(connection);
    }

    /** Puts every byte that was written into the kernel's hands, and completes the totals. */
    public void exit() {
        links.exiting = true;
        List<Connection> owing = new ArrayList<>();
        for (Connection connection : live) {
            connection.exit();
            owing.add(connection);
        }
        long leastOwed = Long.MAX_VALUE;
        long giveUpAt = Stream.NEVER;
        Thread.interrupted();
        for (long owed = dropSettled(owing); !owing.isEmpty(); owed = dropSettled(owing)) {
            if (owed < leastOwed) {
                leastOwed = owed;
                giveUpAt = Reactor.now() + EXIT_PATIENCE_NANOS;
            } else if (Reactor.now() >= giveUpAt) {
                Log.line("exiting with " + owed + " bytes that " + owing.size() + " stalled peers have not taken");
                break;
            }
            LockSupport.parkNanos(EXIT_CHECK_NANOS);
        }
        for (Connection connection : live) {
            connection.finishExit();
        }
    }

    /** Returns how many bytes the others still have to deliver. */
    private static long dropSettled(List<Connection> connections) {
        long total = 0;
        for (Iterator<Connection> each = connections.iterator(); each.hasNext(); ) {
            long owed = each.next().owedAtExit();
            total += owed;
            if (owed == 0) {
                each.remove();
            }
        }
        return total;
    }
}
