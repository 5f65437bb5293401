package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.EPOLLRDHUP;
import static io.rdmasock.bindings.LibcConstants.POLLERR;
import static io.rdmasock.bindings.LibcConstants.POLLHUP;

import io.rdmasock.core.handshake.Answer;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.stats.Cause;
import io.rdmasock.core.stats.Reason;
import io.rdmasock.core.stream.Terms;
import java.util.EnumSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;

/** Decides when the connecting side offers a link, and makes the offer. Guarded by the connection's lock. */
final class Offerer implements Transport.Outcome {
    /** A connection is busy after eight small reads and writes, or one of 32 KiB. */
    private static final long BUSY_HEAT = 32 << 10;

    private static final long OPERATION_HEAT = 4 << 10;
    /** A server that has just started may listen on TCP well before its agent has loaded. */
    private static final long STARTUP_NANOS = TimeUnit.SECONDS.toNanos(2);

    private static final long CONNECT_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final Set<Reason> PASSING =
            EnumSet.of(Reason.NO_AGENT, Reason.UNKNOWN_CONNECTION, Reason.ALREADY_LINKED);
    /** The listener has an agent, and it is the application that has ruled a link out. */
    private static final Set<Reason> BY_APPLICATION = EnumSet.of(Reason.CLOSED, Reason.EXITED, Reason.URGENT_DATA);

    private final Connection connection;
    private final Engine engine;
    private final Backoff backoff = new Backoff();
    private boolean used;
    private long heat;
    private boolean offering;
    private boolean hopeless;

    Offerer(Connection connection, Engine engine) {
        this.connection = connection;
        this.engine = engine;
    }

    /** A blocking call can take gigabytes before it returns and is counted. */
    void willSend(long plainBytes) {
        if (plainBytes >= BUSY_HEAT) {
            offerIfFree();
        }
    }

    void carried(long plainBytes) {
        if (!used) {
            used = true;
            engine.earlyOffers.add(this);
        }
        heat += OPERATION_HEAT + plainBytes;
        if (heat >= BUSY_HEAT) {
            heat = 0;
            offerIfFree();
        }
    }

    /** Without the lock, and so it may be late to say so. */
    boolean isOver() {
        return connection.isClosed();
    }

    /** Without the lock. Returns whether it made an offer. */
    boolean offerEarly() {
        connection.lock();
        try {
            return !connection.isClosed() && offerIfFree();
        } finally {
            connection.unlock();
        }
    }

    private boolean offerIfFree() {
        boolean free = !offering && !hopeless && connection.stream.mayLink() && Reactor.now() >= backoff.until();
        if (free) {
            offerAt(0);
        }
        return free;
    }

    void offerAt(long time) {
        offering = true;
        Ends ends = connection.ends();
        engine.reactor.at(time, () -> offer(ends));
    }

    /** On the agent's thread, and without the lock: a set-up makes system calls, and may end another's link. */
    private void offer(Ends ends) {
        if (connection.whyNoLink() != null) {
            connection.update(() -> offering = false);
        } else if (engine.reactor.withoutNatives() == null && connection.isConnecting()) {
            engine.reactor.after(CONNECT_CHECK_NANOS, () -> offer(ends));
        } else {
            engine.links.dial(ends, connection.policy, this);
        }
    }

    @Override
    public void linked(Link link, Answer answer) {
        connection.update(() -> offering = false);
        connection.attach(link, new Terms(true, answer, connection.policy.required()));
    }

    @Override
    public void failed(Cause why) {
        connection.update(() -> {
            long now = Reactor.now();
            Reason reason = why.reason();
            offering = false;
            hopeless = BY_APPLICATION.contains(reason) || reason == Reason.NO_NATIVE_CODE;
            backoff.failed(now);
            connection.history.note(why);
            boolean starting = backoff.troubleNanos(now) < STARTUP_NANOS + 2 * engine.reactor.loadNanos();
            if (connection.isGated() && isMoot(reason)) {
                connection.openGate(null);
            } else if (PASSING.contains(reason) && starting) {
                offerAt(backoff.until());
            } else {
                connection.openGate(why);
            }
        });
    }

    /** Whether a required connect should end as TCP's would, because the connection is over or the agent is off. */
    private boolean isMoot(Reason reason) {
        if (BY_APPLICATION.contains(reason) || engine.isSwitchedOff()) {
            return true;
        }
        if (reason == Reason.NO_NATIVE_CODE) {
            return false;
        }
        int state = connection.tcp.poll(EPOLLRDHUP);
        return (state & (POLLERR | POLLHUP)) != 0 || (state != 0 && reason == Reason.UNKNOWN_CONNECTION);
    }

    void linkEnded(Cause why) {
        heat = 0;
        hopeless = BY_APPLICATION.contains(why.reason());
        if (why.reason() != Reason.IDLE) {
            backoff.failed(Reactor.now());
        }
    }
}
