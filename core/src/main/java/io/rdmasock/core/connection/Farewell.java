package io.rdmasock.core.connection;

import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stream.Stream;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Sees a closed connection out. The application's close returns at once, and the agent keeps the socket open on a
 * descriptor of its own until the last bytes are safe. Guarded by the connection's lock.
 */
final class Farewell {
    /** About as long as the kernel tries for a closed socket whose peer takes nothing. */
    private static final long PATIENCE_NANOS = TimeUnit.MINUTES.toNanos(2);

    private static final long MIN_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private final Connection connection;
    private final Reactor reactor;
    private final KernelTcp tcp;
    private long checkNanos = MIN_CHECK_NANOS;
    private long owedBytes = Long.MAX_VALUE;
    private long giveUpAt;
    /** Set once, by the closing thread. */
    private long holdUntil;

    Farewell(Connection connection, Reactor reactor) {
        this.connection = connection;
        this.reactor = reactor;
        tcp = connection.tcp;
    }

    void begin() {
        int lingerSeconds = tcp.lingerSeconds();
        Stream.Ending ending = connection.stream.close(lingerSeconds == 0);
        if (ending != Stream.Ending.LINGER) {
            conclude(ending);
            return;
        }
        connection.attendant.follow(0, null);
        if (!tcp.duplicate()) {
            holdUntil = Stream.NEVER;
        } else if (lingerSeconds > 0) {
            holdUntil = Reactor.now() + TimeUnit.SECONDS.toNanos(lingerSeconds);
        }
        connection.refollow();
        checkLater();
    }

    /** No event tells when the peer's kernel has everything. */
    private void checkLater() {
        reactor.after(checkNanos, () -> {
            connection.serve();
            connection.update(this::checkLater);
        });
        checkNanos = Math.min(2 * checkNanos, MAX_CHECK_NANOS);
    }

    void advance() {
        Stream.Ending ending = connection.stream.ending();
        long owed = connection.owedBytes();
        if (owed < owedBytes) {
            owedBytes = owed;
            giveUpAt = Reactor.now() + PATIENCE_NANOS;
        }
        if (ending != Stream.Ending.LINGER || Reactor.now() >= giveUpAt) {
            if (Reactor.now() >= holdUntil) {
                // This may be the socket's last descriptor, and the agent's thread must not linger in closing it.
                tcp.setLinger(KernelTcp.NO_LINGER);
            }
            conclude(ending);
        }
    }

    private void conclude(Stream.Ending ending) {
        if (ending == Stream.Ending.RESET) {
            tcp.setLinger(0);
        }
        connection.finish();
    }

    /** Without the lock. Waits as SO_LINGER asks, or because there was no descriptor to go on with. */
    void holdCaller() {
        boolean interrupted = false;
        while (holdUntil != 0 && Reactor.now() < holdUntil && !connection.isGone()) {
            interrupted |= Thread.interrupted();
            LockSupport.parkNanos(MIN_CHECK_NANOS);
        }
        if (holdUntil != 0) {
            connection.update(() -> tcp.setLinger(KernelTcp.NO_LINGER));
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
