package io.rdmasock.core.connection;

import static io.rdmasock.bindings.libc.LibcConstants.POLLOUT;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Step;
import io.rdmasock.core.link.LinkStream;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.protocol.StreamFlags;
import org.jspecify.annotations.Nullable;

/** Registers the connection with the reactor while it has background work. Guarded by the connection's lock. */
final class BackgroundProgress {
    /** Apart, so that a connection that never has background work does not pay for linking them. */
    private static final class Steps {
        static final Step<BackgroundProgress, Step.None> SERVE = (self, none, unused) -> self.serve();
        static final Step<BackgroundProgress, Step.None> TIMER = (self, none, unused) -> self.onTimer();
        static final Step<BackgroundProgress, Step.None> LINK_NEWS = (self, none, unused) -> self.onLinkNews();
    }

    private final Connection connection;
    private final KernelTcp tcp;
    private final Reactor reactor;

    /** Made when first needed, which for most short connections is never. */
    private @Nullable Handlers handlers;

    /** What the reactor is to run when TCP's own connect is over. */
    private @Nullable Timer afterTcpConnect;

    private int tcpEvents;
    private long timerAt = Clock.NEVER;

    private record Handlers(Runnable serve, Timer timer) {}

    BackgroundProgress(Connection connection, KernelTcp tcp, Reactor reactor) {
        this.connection = connection;
        this.tcp = tcp;
        this.reactor = reactor;
    }

    private Handlers handlers() {
        if (handlers == null) {
            reactor.reserve(tcp.fd());
            handlers = new Handlers(action(Steps.SERVE), new Timer(action(Steps.TIMER)));
        }
        return handlers;
    }

    private Runnable action(Step<BackgroundProgress, Step.None> step) {
        return () -> connection.update(step, this, Step.None.NONE, 0);
    }

    /** The TCP socket may be ready. */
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
        connection.readiness.markStale();
        return serve();
    }

    /** The reactor may have been woken in the place of several waiters. */
    private long onLinkNews() {
        if (connection.lifecycle.hasStream()) {
            connection.stream.poll();
            connection.readiness.publish();
            connection.readiness.armLinkIfNeeded();
        }
        return 0;
    }

    /** Allocates what the other methods will need. */
    void prepareForLink(LinkStream link) {
        handlers();
        Timer news = new Timer(action(Steps.LINK_NEWS));
        link.onNews(() -> reactor.schedule(news, 0));
    }

    /** Has the reactor run the timer once TCP has connected or failed to. If this throws, nothing has changed. */
    void runAfterTcpConnect(Timer timer) {
        handlers();
        afterTcpConnect = timer;
        connection.readiness.markStale();
    }

    /** Watches what the stream's flags ask for. */
    void update(int flags) {
        int needed = StreamFlags.neededEvents(flags) | (afterTcpConnect == null ? 0 : POLLOUT);
        if (needed == 0) {
            stopWatchingTcp();
        } else if (needed != tcpEvents) {
            tcpEvents = needed;
            reactor.watch(tcp.fd(), needed, handlers().serve());
        }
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

    /** Has the reactor serve the connection at this time or earlier. */
    void serveBy(long time) {
        if (time < timerAt) {
            reactor.schedule(handlers().timer(), time);
            timerAt = time;
        }
    }

    void stop() {
        stopWatchingTcp();
        if (timerAt != Clock.NEVER) {
            reactor.cancel(handlers().timer());
            timerAt = Clock.NEVER;
        }
    }
}
