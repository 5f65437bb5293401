package io.rdmasock.core.connection;

import io.rdmasock.core.common.Clock;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;

/** Has the reactor serve a connection when its TCP socket is ready, or at a time. Guarded by the connection's lock. */
final class ReactorWatch {
    private final KernelTcp tcp;
    private final Reactor reactor;
    private final Runnable onTcpReady;
    private final Timer timer;

    private int tcpEvents;
    private long timerAt = Clock.NEVER;

    /** Allocates all that the methods will need. The timer's action has to call {@link #timerRan}. */
    ReactorWatch(KernelTcp tcp, Reactor reactor, Runnable onTcpReady, Runnable onTimer) {
        this.tcp = tcp;
        this.reactor = reactor;
        this.onTcpReady = onTcpReady;
        timer = new Timer(onTimer);
        reactor.reserve(tcp.fd());
    }

    /** Sets the poll events, which may be none. */
    void watchTcp(int events) {
        if (events == 0 && tcpEvents != 0) {
            reactor.unwatch(tcp.fd());
            tcpEvents = 0;
        } else if (events != tcpEvents) {
            tcpEvents = events;
            reactor.watch(tcp.fd(), events, onTcpReady);
        }
    }

    /** Has the reactor serve the connection at this time or earlier. */
    void serveBy(long time) {
        if (time < timerAt) {
            reactor.schedule(timer, time);
            timerAt = time;
        }
    }

    void timerRan() {
        timerAt = Clock.NEVER;
    }

    void stop() {
        watchTcp(0);
        if (timerAt != Clock.NEVER) {
            reactor.cancel(timer);
            timerAt = Clock.NEVER;
        }
    }
}
