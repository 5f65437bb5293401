package io.rdmasock.core.connection;

import static io.rdmasock.bindings.LibcConstants.POLLIN;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.Reactor;
import io.rdmasock.core.stream.Signals;
import io.rdmasock.core.stream.Stream;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Has the agent's thread serve a stream whenever that needs more than the application's calls. Guarded like it. */
final class Attendant {
    /** How long queued bytes wait for the application's next call before the agent's thread takes over. */
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    private final Connection connection;
    private final KernelTcp tcp;
    private final Reactor reactor;

    private int tcpEvents;
    private int linkFd = Watch.NO_FD;
    private long timerAt = Stream.NEVER;

    /** Whether the application has read or written since the timer last fired. */
    boolean applicationIsActive;

    Attendant(Connection connection, KernelTcp tcp, Reactor reactor) {
        this.connection = connection;
        this.tcp = tcp;
        this.reactor = reactor;
    }

    boolean watchesLink() {
        return linkFd != Watch.NO_FD;
    }

    /** Returns whether it has begun to watch the link, which then has to be armed. */
    boolean follow(int signals, @Nullable Link link) {
        int needed = Signals.neededEvents(signals);
        if (needed != tcpEvents) {
            tcpEvents = needed;
            reactor.watch(tcp.fd(), needed, connection::serve);
        }
        boolean needsFrames = link != null && (signals & Signals.NEEDS_FRAMES) != 0;
        if (needsFrames && (signals & Signals.UNHURRIED) != 0 && applicationIsActive) {
            // A busy writer takes the frames itself, and a wake-up for each would cost both ends a system call.
            needsFrames = false;
            serveBy(Reactor.now() + GRACE_NANOS);
        }
        if (needsFrames == watchesLink()) {
            return false;
        }
        if (needsFrames) {
            linkFd = requireNonNull(link).wakeFd();
            reactor.watch(linkFd, POLLIN, connection::onLinkWake);
        } else {
            reactor.unwatch(linkFd);
            linkFd = Watch.NO_FD;
        }
        return needsFrames;
    }

    void serveBy(long time) {
        if (time < timerAt) {
            timerAt = time;
            reactor.at(time, () -> onTimer(time));
        }
    }

    private void onTimer(long at) {
        connection.lock();
        try {
            if (at == timerAt) {
                timerAt = Stream.NEVER;
                connection.serve();
                connection.refollow();
                applicationIsActive = false;
            }
        } finally {
            connection.unlock();
        }
    }
}
