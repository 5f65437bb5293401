package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.POLLIN;
import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.Link;
import io.rdmasock.core.link.SharedNotifier;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.protocol.StreamFlags;
import io.rdmasock.core.wait.Interest;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Registers the connection with the reactor while it has background work. Guarded by the connection's lock. */
final class BackgroundProgress {
    /** How long queued bytes wait for the application's next call before the reactor sends them. */
    private static final long GRACE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** Apart, so that a connection that never has background work does not pay for linking them. */
    private static final class Steps {
        static final Step<BackgroundProgress, Step.None> SERVE = (self, none, unused) -> self.serve();
        static final Step<BackgroundProgress, Step.None> TIMER = (self, none, unused) -> self.onTimer();
        static final Step<BackgroundProgress, Step.None> LINK_WAKE = (self, none, unused) -> self.onLinkWake();
    }

    private final Connection connection;
    private final KernelTcp tcp;
    private final Reactor reactor;

    /** Made when first needed, which for most short connections is never. */
    private @Nullable Handlers handlers;

    /** What the reactor is to run when TCP's own connect is over. */
    private @Nullable Timer afterTcpConnect;

    private int tcpEvents;
    private int linkFd = Interest.NO_FD;

    /** Set while the link that is watched is a sublink. */
    private @Nullable SharedNotifier sleepsOn;

    /** Also read without the lock. */
    private volatile boolean watchesLink;

    private long timerAt = Clock.NEVER;

    /** Whether the application has read or written since the timer last fired. */
    private boolean applicationIsActive;

    private record Handlers(Runnable serve, Runnable linkWake, Timer timer, Timer sublinkWake) {}

    BackgroundProgress(Connection connection, KernelTcp tcp, Reactor reactor) {
        this.connection = connection;
        this.tcp = tcp;
        this.reactor = reactor;
    }

    private Handlers handlers() {
        if (handlers == null) {
            Runnable linkWake = action(Steps.LINK_WAKE);
            handlers = new Handlers(action(Steps.SERVE), linkWake, new Timer(action(Steps.TIMER)), new Timer(linkWake));
        }
        return handlers;
    }

    private Runnable action(Step<BackgroundProgress, Step.None> step) {
        return () -> connection.update(step, this, Step.None.NONE, 0);
    }

    /** The TCP socket may be ready, or the link has failed. */
    private long serve() {
        if (connection.lifecycle.hasStream()) {
            if (afterTcpConnect != null && tcp.poll(POLLOUT) != 0) {
                reactor.schedule(afterTcpConnect, 0);
                afterTcpConnect = null;
                connection.readiness.markStale();
            }
            connection.stream.serve();
            connection.teardown.advanceClose();
        }
        return 0;
    }

    private long onTimer() {
        timerAt = Clock.NEVER;
        connection.gate.failIfOverdue(Clock.now());
        serve();
        connection.readiness.markStale();
        connection.readiness.publish();
        // Unless the application calls before the next timer, the reactor takes over its queued bytes.
        applicationIsActive = false;
        return 0;
    }

    private long onLinkWake() {
        connection.readiness.onLinkWake();
        return 0;
    }

    /** Allocates what the other methods will need. */
    void prepareForLink(int fd) {
        reactor.reserve(Math.max(fd, tcp.fd()));
        handlers();
    }

    /** Has the reactor run the timer once TCP has connected or failed to. If this throws, nothing has changed. */
    void runAfterTcpConnect(Timer timer) {
        prepareForLink(Interest.NO_FD);
        afterTcpConnect = timer;
        connection.readiness.markStale();
    }

    /** What the reactor runs to serve the connection. */
    Runnable serveAction() {
        return handlers().serve();
    }

    void applicationCalled() {
        applicationIsActive = true;
    }

    boolean watchesLink() {
        return watchesLink;
    }

    /** The connection's sublink has frames. Needs no lock. */
    void onFrames() {
        if (watchesLink) {
            reactor.schedule(handlers().sublinkWake(), 0);
        }
    }

    /**
     * Watches what the stream's flags ask for. Returns whether it began to watch the link, which then has to be armed.
     */
    boolean update(int flags, @Nullable Link link) {
        int needed = StreamFlags.neededEvents(flags) | (afterTcpConnect == null ? 0 : POLLOUT);
        if (needed == 0) {
            stopWatchingTcp();
        } else if (needed != tcpEvents) {
            tcpEvents = needed;
            reactor.watch(tcp.fd(), needed, handlers().serve());
        }
        boolean needsFrames = link != null && (flags & StreamFlags.NEEDS_FRAMES) != 0;
        if (needsFrames && (flags & StreamFlags.FRAMES_CAN_WAIT) != 0 && applicationIsActive) {
            // A busy writer takes the frames itself, and a wake-up for each would cost both ends a system call.
            needsFrames = false;
            serveBy(Clock.now() + GRACE_NANOS);
        }
        if (link == null || !needsFrames) {
            stopWatchingLink();
            return false;
        }
        if (watchesLink()) {
            return false;
        }
        watchesLink = true;
        linkFd = link.notifier().fd();
        if (linkFd != Interest.NO_FD) {
            reactor.watch(linkFd, POLLIN, handlers().linkWake());
        }
        sleepsOn = link.sharedLink();
        if (sleepsOn != null) {
            sleepsOn.beginSleep();
        }
        return true;
    }

    /** Goes on with a duplicate of the socket's descriptor. Returns false if there is none to be had. */
    boolean moveToOwnDescriptor() {
        stopWatchingTcp();
        return tcp.duplicate(reactor);
    }

    private void stopWatchingTcp() {
        if (tcpEvents != 0) {
            reactor.unwatch(tcp.fd());
            tcpEvents = 0;
        }
    }

    void stopWatchingLink() {
        if (watchesLink) {
            reactor.unwatch(linkFd);
            linkFd = Interest.NO_FD;
            watchesLink = false;
            if (sleepsOn != null) {
                sleepsOn.endSleep();
                sleepsOn = null;
            }
        }
    }

    /** Has the reactor serve the connection at this time or earlier. */
    void serveBy(long time) {
        if (time < timerAt) {
            reactor.schedule(handlers().timer(), time);
            timerAt = time;
        }
    }

    void stop() {
        stopWatchingTcp();
        stopWatchingLink();
        if (timerAt != Clock.NEVER) {
            reactor.cancel(handlers().timer());
            timerAt = Clock.NEVER;
        }
    }
}
