package io.rdmasock.agent.startup;

import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.setup.LinkListener;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * The application's TCP listeners, by descriptor. Those that no rule selects are kept too, since the rules can change.
 * Changed under its own lock, and read without it.
 */
final class Listeners {
    /** @param linkListener null while no rule could select a connection to it */
    record Listener(
            InetSocketAddress address,
            Engine engine,
            @Nullable LinkListener linkListener) {
        void close() {
            if (linkListener != null) {
                linkListener.listenerClosed();
            }
        }
    }

    private final FdTable<Listener> byFd = new FdTable<>();

    @Nullable
    Listener get(int fd) {
        return byFd.get(fd);
    }

    /** Replaces what the descriptor had. If this throws, nothing has changed. */
    Listener add(int fd, InetSocketAddress address, Engine engine) {
        // The look-up can block, and a close must not wait for it.
        engine.rules().resolveNamesFor(address.getPort());
        synchronized (this) {
            byFd.reserve(fd);
            LinkListener linkListener = engine.listening(address);
            Listener listener;
            try {
                if (linkListener != null) {
                    SynSaving.enable(fd);
                }
                listener = new Listener(address, engine, linkListener);
            } catch (Throwable error) {
                if (linkListener != null) {
                    linkListener.listenerClosed();
                }
                throw error;
            }
            Listener before = byFd.put(fd, listener);
            if (before != null) {
                before.close();
            }
            return listener;
        }
    }

    void remove(int fd) {
        if (byFd.get(fd) != null) {
            synchronized (this) {
                Listener listener = byFd.remove(fd);
                if (listener != null) {
                    listener.close();
                }
            }
        }
    }

    /** Has each listener start or stop taking offers, as the engine's rules now say. */
    void applyRules() {
        for (int fd = 0; fd < byFd.limit(); fd++) {
            Listener listener = byFd.get(fd);
            if (listener != null) {
                listener.engine().rules().resolveNamesFor(listener.address().getPort());
                renew(fd);
            }
        }
    }

    private synchronized void renew(int fd) {
        Listener listener = byFd.get(fd);
        if (listener != null) {
            add(fd, listener.address(), listener.engine());
        }
    }
}
