package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.FallbackCause;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.common.StackRoom;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.link.TcpPath;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import io.rdmasock.core.metrics.Traffic;
import io.rdmasock.core.wire.AddressPair;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What link set-up, the link monitor and the engine do with a connection. Any thread may call it, without the lock. */
public final class LinkControl {
    private static final Step<LinkControl, Runnable> CHANGE = (self, action, unused) -> {
        if (self.connection.hasStream()) {
            action.run();
        }
        return 0;
    };

    /** Apart from the other steps, so that a connection that never has a link does not pay for linking them. */
    private static final class LinkSteps {
        static final Step<Connection, LinkHandover> TAKE = (connection, handover, unused) -> {
            connection.takeLink(handover);
            return 0;
        };
        static final Step<LinkControl, FallbackCause> LEAVE = (self, why, unused) -> self.leave(why);
        static final Step<LinkControl, Step.None> CHECK = (self, none, periods) -> self.check((int) periods);
    }

    private final Connection connection;
    private final ConnectionAddresses addresses;
    private final ConnectionListener listener;

    LinkControl(Connection connection, ConnectionAddresses addresses, ConnectionListener listener) {
        this.connection = connection;
        this.addresses = addresses;
        this.listener = listener;
    }

    /** Runs the action under the lock, unless the connection was reset or released. */
    private void change(Runnable action) {
        StackRoom.require();
        connection.update(CHANGE, this, action, 0);
    }

    /**
     * Computes a value under the lock, or returns null if the connection is not open. The code must not change the
     * stream. In return it may allocate, since what it throws goes to the caller and does not reset the connection.
     */
    private <T> @Nullable T inspect(Supplier<@Nullable T> code) {
        Inspection<T> inspection = new Inspection<>(code);
        change(inspection);
        if (inspection.thrown instanceof Error error) {
            throw error;
        }
        if (inspection.thrown instanceof RuntimeException exception) {
            throw exception;
        }
        return inspection.value;
    }

    private final class Inspection<T> implements Runnable {
        private final Supplier<@Nullable T> code;

        private @Nullable T value;
        private @Nullable Throwable thrown;

        Inspection(Supplier<@Nullable T> code) {
            this.code = code;
        }

        @Override
        public void run() {
            try {
                value = connection.isOpen() ? code.get() : null;
            } catch (RuntimeException | Error e) {
                thrown = e;
            }
        }
    }

    void takeOverSocket() {
        change(connection.takeover::takeOver);
    }

    /** Null unless the connection is open. */
    public @Nullable AddressPair addresses() {
        return inspect(addresses::pair);
    }

    /** Null unless the connection is open. It also brings the totals up to date. */
    public @Nullable ConnectionSnapshot snapshot() {
        return inspect(() -> connection.metrics.snapshot(connection.stream, connection.link()));
    }

    /** Why the connection can't take a link now, if it can't. */
    public @Nullable Reason whyNoLink() {
        Reason obstacle = inspect(connection::whyNoLink);
        return connection.isOpen() ? obstacle : Reason.CLOSED;
    }

    /** Records why the connection is on TCP for now. */
    public void note(FallbackCause why) {
        change(() -> connection.metrics.note(why));
    }

    /**
     * Returns whether a required connect still waits for TCP's own handshake. If so, the reactor runs the timer when that
     * is over. Needs the agent's native code.
     */
    public boolean deferWhileTcpConnects(Timer timer) {
        return Objects.equals(true, inspect(() -> {
            if (connection.gate.isPending() && connection.tcp.poll(POLLOUT) == 0) {
                connection.runAfterTcpConnect(timer);
                return true;
            }
            connection.gate.tcpConnected();
            return false;
        }));
    }

    /** Returns which of the poll events, and of the errors, hold for the TCP socket. Needs the agent's native code. */
    public int pollTcp(int events) {
        return Objects.requireNonNullElse(inspect(() -> connection.tcp.poll(events)), 0);
    }

    /** Needs the agent's native code. */
    public TcpPath tcpPath() {
        return Objects.requireNonNullElse(inspect(() -> TcpPaths.of(connection.tcp.fd())), TcpPath.UNKNOWN);
    }

    /** Needs the agent's native code. */
    public TcpProgress tcpProgress() {
        TcpProgress progress = inspect(() -> new TcpProgress(
                Clock.now(),
                connection.stream.tcpBytesRead() + connection.stream.tcpBytesWritten(),
                (long) connection.tcp.unreadBytes() + connection.tcp.unsentBytes()));
        return Objects.requireNonNullElse(progress, TcpProgress.NONE);
    }

    public boolean isConnectPending() {
        return connection.flags() == Connection.CONNECT_PENDING;
    }

    /** Lets a pending required connect complete without a link, or makes it fail if there is a cause. */
    public void finishConnect(@Nullable FallbackCause failure) {
        change(() -> connection.gate.finish(failure));
    }

    /** Offers the connection a new link. The handover then tells whether it was taken. */
    public void handOver(LinkHandover handover) {
        connection.update(LinkSteps.TAKE, connection, handover, 0);
    }

    /** Moves the stream back to TCP if new rules forbid its link. Not for the reactor. */
    public void applyRules(Rules rules) {
        Reason forbidden = listener.applyRules(rules, () -> {
            LinkStream link = inspect(connection::takenLink);
            return link == null ? null : link.link.channel.kind();
        });
        if (forbidden != null) {
            leaveLink(FallbackCause.of(forbidden));
        }
    }

    /** Moves the stream back to TCP for good, and lets a pending connect complete there. */
    public void stayOnTcp(Reason reason) {
        change(() -> {
            connection.rejectWaitingLink(reason);
            connection.stream.stayOnTcp(reason);
            connection.metrics.note(FallbackCause.of(reason));
            connection.gate.finish(null);
        });
    }

    /** Starts to time the link's round trip, if there is a link. */
    public void timeRoundTrip() {
        change(connection.stream::timeRoundTrip);
    }

    public boolean isTimingRoundTrip() {
        return Objects.equals(true, inspect(connection.stream::isTimingRoundTrip));
    }

    /** Moves the stream back to TCP, if it has a link. */
    public void leaveLink(FallbackCause why) {
        connection.update(LinkSteps.LEAVE, this, why, 0);
    }

    private long leave(FallbackCause why) {
        if (connection.hasStream()) {
            connection.rejectWaitingLink(why.reason());
            connection.stream.leave(why);
        }
        return 0;
    }

    /**
     * Gives the link up if it is idle or serves the stream badly. Returns the payload that it has carried. Allocates nothing.
     *
     * @param periods how many quarters of a second should have passed since the last check
     */
    public long checkLink(int periods) {
        return connection.update(LinkSteps.CHECK, this, Step.None.NONE, periods);
    }

    private long check(int periods) {
        if (!connection.hasStream()) {
            return 0;
        }
        connection.stream.checkLink(periods);
        Traffic traffic = connection.stream.traffic();
        return traffic == null ? 0 : traffic.total();
    }

    /** The process is about to end, so the stream moves back to TCP for good. */
    public void beginExit() {
        change(connection.closing::beginExit);
    }

    /** How many bytes the peer's kernel still lacks. Zero once the process may end without harm to the connection. */
    public long undeliveredAtExit() {
        long[] bytes = new long[1];
        change(() -> bytes[0] = connection.closing.undeliveredAtExit());
        return bytes[0];
    }

    public void finishExit() {
        change(() -> {
            connection.closing.finishExit();
            connection.metrics.end(connection.stream);
        });
    }
}
