package io.rdmasock.agent.hooks;

import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.Endpoint;
import io.rdmasock.core.connection.Engine;
import io.rdmasock.core.control.ControlServer;
import io.rdmasock.core.control.Overview;
import io.rdmasock.core.handshake.Ends;
import io.rdmasock.core.stats.Log;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import sun.nio.ch.RdmaSockHooks;
import sun.nio.ch.RdmaSockJdk;

/** Hands new sockets to the engine, and epoll calls to their overlays. Safe for any thread. */
final class Hooks extends RdmaSockHooks {
    private final Engine engine;
    private final EpollSets epollSets = new EpollSets();
    private final Map<FileDescriptor, Listener> listeners = new ConcurrentHashMap<>();

    /** Readiness of a moved connection would never reach a poll selector. */
    private volatile boolean pollSelectorInUse =
            System.getProperty("java.nio.channels.spi.SelectorProvider", "").endsWith(".PollSelectorProvider");

    private record Listener(InetSocketAddress address, Endpoint endpoint) {}

    private Hooks(Engine engine) {
        this.engine = engine;
    }

    static Overview install(Config config, String version) {
        Engine engine = new Engine(config.rules(), config.settings());
        RdmaSockJdk.runAtExit(new Exit(engine, config.settings().text(Setting.REPORT), version));
        Overview overview = new Overview(engine, version, Config.program(System.getProperties()));
        // Not a lambda, which would take long to link this early.
        engine.reactor().start(new Runnable() {
            @Override
            public void run() {
                ControlServer.open(overview);
            }
        });
        new Hooks(engine).activate();
        return overview;
    }

    @Override
    protected int connected(FileDescriptor fd, InetSocketAddress remote, int status) throws IOException {
        if (!engine.mayConnect(remote) || !maySelect()) {
            return status;
        }
        JdkSocket plain = new JdkSocket(fd);
        // The kernel takes a connect to the wildcard address as one to this host.
        InetSocketAddress server = remote.getAddress().isAnyLocalAddress()
                ? new InetSocketAddress(plain.localAddress().getAddress(), remote.getPort())
                : remote;
        Connection connection = engine.connecting(plain, server);
        if (connection == null) {
            return status;
        }
        DivertedSocket socket = new DivertedSocket(fd, connection, status > 0);
        socket.start();
        epollSets.adopt(socket);
        if (!connection.isRequired()) {
            return status;
        }
        // The JDK starts the connect's time-out after this, and the agent's own loading must not use that up.
        engine.awaitLoaded(connection);
        return Status.WOULD_BLOCK;
    }

    private boolean maySelect() {
        if (pollSelectorInUse) {
            Log.once("poll", "all connections stay on TCP, because the application uses the poll selector provider");
        }
        return !pollSelectorInUse;
    }

    @Override
    protected void listening(FileDescriptor fd) throws IOException {
        InetSocketAddress address = RdmaSockJdk.localAddress(fd);
        Endpoint endpoint = maySelect() ? engine.listening(address) : null;
        if (endpoint != null) {
            listeners.put(fd, new Listener(address, endpoint));
        }
    }

    @Override
    protected void accepted(FileDescriptor listenersFd, FileDescriptor fd, InetSocketAddress remote) {
        Listener listener = listeners.get(listenersFd);
        if (listener == null || !maySelect()) {
            return;
        }
        try {
            InetSocketAddress bound = listener.address();
            InetSocketAddress local = bound.getAddress().isAnyLocalAddress() ? RdmaSockJdk.localAddress(fd) : bound;
            Connection connection = engine.accepted(listener.endpoint(), new JdkSocket(fd), new Ends(remote, local));
            if (connection != null) {
                new DivertedSocket(fd, connection, true).start();
            }
        } catch (IOException broken) {
            // The JDK's next call on the socket fails in the same way, and then closes it.
        }
    }

    @Override
    protected void listenerClosing(FileDescriptor fd) {
        Listener listener = listeners.isEmpty() ? null : listeners.remove(fd);
        if (listener != null) {
            listener.endpoint().listenerClosed();
        }
    }

    @Override
    protected void pollSelectorInUse() {
        pollSelectorInUse = true;
    }

    @Override
    protected void epollCreated(int epfd) {
        epollSets.add(new EpollSet(epfd, engine.newSpinner()));
    }

    @Override
    protected int epollControl(int epfd, int operation, int fd, int events) {
        return setFor(epfd).control(operation, fd, events);
    }

    @Override
    protected int epollWait(int epfd, long array, int capacity, int timeoutMillis) throws IOException {
        return setFor(epfd).waits.await(array, capacity, timeoutMillis);
    }

    /** An agent that ran before this one may have made the set. */
    private EpollSet setFor(int epfd) {
        EpollSet set = epollSets.get(epfd);
        return set != null ? set : epollSets.addIfAbsent(new EpollSet(epfd, engine.newSpinner()));
    }

    @Override
    protected void selectorWoken(int epfd) {
        EpollSet set = epollSets.get(epfd);
        if (set != null) {
            set.kernelHasNews = true;
        }
    }

    @Override
    protected void epollClosing(int epfd) {
        EpollSet set = epollSets.remove(epfd);
        if (set != null) {
            set.close();
        }
    }
}
