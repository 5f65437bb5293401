package io.rdmasock.agent.startup;

import io.rdmasock.agent.epoll.EpollSet;
import io.rdmasock.agent.epoll.EpollSets;
import io.rdmasock.agent.rewrite.JdkRewriter;
import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.agent.socket.JdkSocket;
import io.rdmasock.agent.socket.Status;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.Rule;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.PlainSocket;
import io.rdmasock.core.control.AgentStatus;
import io.rdmasock.core.control.ControlServer;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.setup.LinkListener;
import io.rdmasock.core.wire.AddressPair;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockHooks;
import sun.nio.ch.RdmaSockJdk;
import sun.nio.ch.RdmaSockSocket;

/**
 * Hands new sockets to the engine, and epoll calls to their overlays. Safe for any thread.
 *
 * <p>Any step may throw, for example on a full heap. A socket is then left wholly to the JDK, or is wholly diverted, or
 * its connect fails. Only an IOException from a connect makes the JDK close the descriptor, so nothing else is thrown.
 */
final class Hooks extends RdmaSockHooks {
    private static final String CONNECT_FAILED = "rdma-sock: the connect failed on an internal error of the agent";

    private final Engine engine;
    private final Rules rules;
    private final boolean anyRuleRequiresLink;
    final EpollSets epollSets;
    private final Map<FileDescriptor, Listener> listeners = new ConcurrentHashMap<>();

    /** Thrown when there is no memory or stack for a new exception. */
    private final IOException spareConnectFailure = new ConnectException(CONNECT_FAILED);

    /** A poll selector would never see the readiness of a connection on a link. */
    private volatile boolean pollSelectorInUse =
            System.getProperty("java.nio.channels.spi.SelectorProvider", "").endsWith(".PollSelectorProvider");

    /** Set by the thread that runs the self-test, for as long as it does. */
    volatile @Nullable HookTrace trace;

    /** Set once the hooks for Netty's epoll transport are active. */
    volatile boolean servesNetty;

    private record Listener(InetSocketAddress address, LinkListener linkListener) {}

    private Hooks(Config config, JdkRewriter rewriter) {
        rules = config.rules();
        anyRuleRequiresLink = anyRequiresLink(rules);
        engine = new Engine(rules, config.settings(), new FirstLinkCheck(this, rewriter));
        epollSets = new EpollSets(engine);
    }

    private static boolean anyRequiresLink(Rules rules) {
        for (Rule rule : rules.all()) {
            if (rule.policy().required()) {
                return true;
            }
        }
        return false;
    }

    static InstalledAgent install(Config config, String version, JdkRewriter rewriter) {
        // Initialises the class now, since the first error may come when no class can be loaded.
        InternalErrors.retryLogging();
        Hooks hooks = new Hooks(config, rewriter);
        Engine engine = hooks.engine;
        RdmaSockJdk.runAtExit(new ShutdownHook(engine, config.settings().text(Setting.REPORT), version));
        AgentStatus status = new AgentStatus(engine, version, Config.program(System.getProperties()));
        // Not a lambda, which would be slow to link during start-up.
        engine.reactor().start(new Runnable() {
            @Override
            public void run() {
                ControlServer.open(status);
            }
        });
        engine.reactor().writeWarnings();
        hooks.activate();
        return new InstalledAgent(status, hooks, rewriter);
    }

    @Override
    public int connected(FileDescriptor fd, InetSocketAddress remote, int status) throws IOException {
        InetSocketAddress server = remote;
        Connection connection = null;
        try {
            Engine owner = engineOfCaller();
            if (!owner.mayConnect(remote) || !maySelect()) {
                return status;
            }
            PlainSocket plain = plainSocket(fd);
            if (remote.getAddress().isAnyLocalAddress()) {
                // The kernel takes a connect to the wildcard address as one to this host.
                server = new InetSocketAddress(plain.localAddress().getAddress(), remote.getPort());
            }
            connection = owner.connecting(plain, server);
            if (connection == null) {
                return status;
            }
            epollSets.adopt(divert(fd, connection, status > 0));
            if (!connection.isRequired()) {
                return status;
            }
            // The JDK starts the connect's time-out after this, and the agent's own loading must not use that up.
            owner.awaitLoaded(connection);
            return Status.WOULD_BLOCK;
        } catch (Throwable error) {
            boolean mustFail = (connection != null && isDiverted(fd)) || mayRequireLink(server);
            discard(connection);
            record(error);
            if (mustFail) {
                throw connectFailure(error);
            }
            return status;
        }
    }

    /** Errs towards true, since a connection with mode=require must never stay on TCP unnoticed. */
    @Override
    public boolean mayRequireLink(InetSocketAddress server) {
        try {
            return anyRuleRequiresLink && rules.forConnect(server).required();
        } catch (Throwable again) {
            return true;
        }
    }

    private IOException connectFailure(Throwable cause) {
        try {
            IOException failure = new ConnectException(CONNECT_FAILED);
            failure.initCause(cause);
            return failure;
        } catch (Throwable again) {
            return spareConnectFailure;
        }
    }

    private boolean maySelect() {
        if (!pollSelectorInUse || traceOfCaller() != null) {
            return true;
        }
        Log.once("poll", "all connections stay on TCP, because the application uses the poll selector provider");
        return false;
    }

    @Override
    public boolean listening(FileDescriptor fd) {
        LinkListener linkListener = null;
        try {
            InetSocketAddress address = RdmaSockJdk.localAddress(fd);
            linkListener = maySelect() ? engineOfCaller().listening(address) : null;
            if (linkListener != null) {
                listeners.put(fd, new Listener(address, linkListener));
            }
            return linkListener != null;
        } catch (Throwable error) {
            if (linkListener != null) {
                forget(fd, linkListener);
            }
            record(error);
            return false;
        }
    }

    @Override
    public void accepted(FileDescriptor listenerFd, FileDescriptor fd, InetSocketAddress remote) {
        Connection connection = null;
        try {
            Listener listener = listeners.get(listenerFd);
            if (listener == null || !maySelect()) {
                return;
            }
            InetSocketAddress bound = listener.address();
            InetSocketAddress local = bound.getAddress().isAnyLocalAddress() ? localAddress(fd) : bound;
            if (local == null) {
                return;
            }
            connection =
                    engineOfCaller().accepted(listener.linkListener(), plainSocket(fd), new AddressPair(remote, local));
            if (connection != null) {
                divert(fd, connection, true);
            }
        } catch (Throwable error) {
            // A diverted socket stays diverted, since it may have a link already. At worst no offer finds it.
            if (connection != null && !isDiverted(fd)) {
                discard(connection);
            }
            record(error);
        }
    }

    /** Null if the socket is broken. The JDK's next call on it then fails too, and the JDK closes it. */
    private static @Nullable InetSocketAddress localAddress(FileDescriptor fd) {
        try {
            return RdmaSockJdk.localAddress(fd);
        } catch (IOException broken) {
            return null;
        }
    }

    @Override
    public void listenerClosing(FileDescriptor fd) {
        Listener listener = listeners.isEmpty() ? null : listeners.get(fd);
        if (listener != null) {
            forget(fd, listener.linkListener());
        }
    }

    private void forget(FileDescriptor fd, LinkListener linkListener) {
        try {
            listeners.remove(fd);
            linkListener.listenerClosed();
        } catch (Throwable error) {
            record(error);
        }
    }

    private DivertedSocket divert(FileDescriptor fd, Connection connection, boolean established) {
        DivertedSocket socket = new DivertedSocket(fd, connection, established);
        socket.start();
        HookTrace own = traceOfCaller();
        if (own != null) {
            own.sockets.add(socket);
        }
        return socket;
    }

    private static boolean isDiverted(FileDescriptor fd) {
        return RdmaSockSocket.of(fd) != null;
    }

    /** Closing a connection that never started leaves its TCP socket alone. */
    private static void discard(@Nullable Connection connection) {
        try {
            if (connection != null) {
                connection.close();
            }
        } catch (Throwable error) {
            record(error);
        }
    }

    private static void record(Throwable error) {
        try {
            InternalErrors.record(error);
        } catch (StackOverflowError noStack) {
            // The JDK's call must still end as the caller has decided.
        }
    }

    @Override
    protected void pollSelectorInUse() {
        pollSelectorInUse = true;
    }

    @Override
    protected void epollCreated(int epfd) {
        try {
            epollSets.create(epfd);
        } catch (Throwable error) {
            // The first call on the set makes the overlay instead, or throws before it has changed anything.
            epollSets.remove(epfd);
            record(error);
        }
    }

    @Override
    protected int epollControl(int epfd, int operation, int fd, int events) {
        HookTrace own = traceOfCaller();
        if (own != null) {
            own.calls.add(HookTrace.Call.EPOLL_CONTROL);
        }
        // A set has no overlay yet if an earlier agent made it, or if epollCreated failed.
        return epollSets.getOrCreate(epfd).control(operation, fd, events);
    }

    @Override
    protected int epollWait(int epfd, long array, int capacity, int timeoutMillis) throws IOException {
        HookTrace own = traceOfCaller();
        if (own != null) {
            own.calls.add(HookTrace.Call.EPOLL_WAIT);
        }
        return epollSets.getOrCreate(epfd).waits.await(array, capacity, timeoutMillis);
    }

    @Override
    protected void selectorWoken(int epfd) {
        EpollSet set = epollSets.get(epfd);
        if (set != null) {
            set.kernelHasEvents = true;
        }
    }

    @Override
    public void epollClosing(int epfd) {
        try {
            EpollSet set = epollSets.remove(epfd);
            if (set != null) {
                set.close();
            }
        } catch (Throwable error) {
            // The JDK still has to close the descriptor.
            record(error);
        }
    }

    /** Null unless the calling thread is running the self-test. */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable HookTrace traceOfCaller() {
        HookTrace current = trace;
        return current != null && current.thread == Thread.currentThread() ? current : null;
    }

    private Engine engineOfCaller() {
        HookTrace own = traceOfCaller();
        return own == null ? engine : own.engine;
    }

    private PlainSocket plainSocket(FileDescriptor fd) {
        PlainSocket socket = new JdkSocket(fd);
        HookTrace own = traceOfCaller();
        return own == null ? socket : own.observe(socket);
    }
}
