package io.rdmasock.agent.startup;

import io.rdmasock.agent.epoll.EpollSet;
import io.rdmasock.agent.epoll.EpollSets;
import io.rdmasock.agent.rewrite.JdkRewriter;
import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.agent.socket.JdkSocket;
import io.rdmasock.agent.socket.Status;
import io.rdmasock.bindings.libc.OwnListeners;
import io.rdmasock.core.common.FdTable;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.Rules;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.connection.Connection;
import io.rdmasock.core.connection.PlainSocket;
import io.rdmasock.core.control.AgentStatus;
import io.rdmasock.core.control.ControlServer;
import io.rdmasock.core.control.MetricsFile;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.setup.LinkListener;
import io.rdmasock.core.wire.AddressPair;
import java.io.FileDescriptor;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.util.Map;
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

    final Engine engine;
    final EpollSets epollSets;

    /** Why a socket must never have a link, for those that got such an option before their connect or accept. */
    final FdTable<Reason> tcpOnly = new FdTable<>();

    private final Listeners listeners = new Listeners();

    /** Thrown when there is no memory or stack for a new exception. */
    private final IOException spareConnectFailure = new ConnectException(CONNECT_FAILED);

    /** A poll selector would never see the readiness of a connection on a link. */
    private volatile boolean pollSelectorInUse =
            System.getProperty("java.nio.channels.spi.SelectorProvider", "").endsWith(".PollSelectorProvider");

    /** Set by the thread that runs the self-test, for as long as it does. */
    volatile @Nullable HookTrace trace;

    /** Set once the hooks for Netty's epoll transport are active. */
    volatile boolean servesNetty;

    /** Set if the agent was attached, so that it has not seen every listener and epoll set being made. */
    private volatile boolean hasOlderSockets;

    private Hooks(Config config, JdkRewriter rewriter) {
        engine = new Engine(config.rules(), config.settings(), new FirstLinkCheck(this, rewriter));
        epollSets = new EpollSets(engine);
    }

    static InstalledAgent install(Config config, String version, JdkRewriter rewriter) {
        // Initialises the class now, since the first error may come when no class can be loaded.
        InternalErrors.retryLogging();
        Log.startWriter();
        Hooks hooks = new Hooks(config, rewriter);
        Engine engine = hooks.engine;
        AgentStatus status = new AgentStatus(engine, version, Config.program(System.getProperties()));
        String metricsPattern = config.settings().text(Setting.METRICS);
        MetricsFile metrics = metricsPattern == null ? null : MetricsFile.start(status, metricsPattern);
        RdmaSockJdk.runAtExit(new ShutdownHook(engine, config.settings().text(Setting.REPORT), metrics, version));
        engine.reactor().start(() -> ControlServer.open(status, new RuleReloader(config, hooks)));
        hooks.activate();
        return new InstalledAgent(status, hooks, rewriter);
    }

    /** Looks names up, so it is not for the reactor. */
    void useRules(Rules rules) {
        engine.useRules(rules);
        listeners.applyRules();
    }

    void expectOlderSockets() {
        hasOlderSockets = true;
        epollSets.expectOlderSets();
    }

    void adoptOpenListeners() throws IOException {
        for (Map.Entry<Integer, InetSocketAddress> open : OwnListeners.find().entrySet()) {
            listeners.add(open.getKey(), open.getValue(), engine);
        }
    }

    @Override
    public int connected(FileDescriptor fd, InetSocketAddress remote, int status) throws IOException {
        // Taken first, since the SYN is recognised by the time at which it left.
        long connectNanos = System.nanoTime();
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
            connection = owner.connecting(plain, server, connectNanos);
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
            Rules rules = engine.rules();
            return rules.anyRequiresLink() && rules.forConnect(server).required();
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
        try {
            // The poll selector's warning is for programs that a rule concerns.
            InetSocketAddress address = RdmaSockJdk.localAddress(fd);
            if (listeners.add(numberOf(fd), address, engineOfCaller()).linkListener() != null && !maySelect()) {
                listeners.remove(numberOf(fd));
                return false;
            }
            return true;
        } catch (Throwable error) {
            record(error);
            return false;
        }
    }

    private static int numberOf(FileDescriptor fd) {
        return RdmaSockJdk.number(fd);
    }

    @Override
    public void accepted(FileDescriptor listenerFd, FileDescriptor fd, InetSocketAddress remote) {
        Connection connection = null;
        try {
            Listeners.Listener listener = listeners.get(numberOf(listenerFd));
            if (listener == null && hasOlderSockets && listening(listenerFd)) {
                listener = listeners.get(numberOf(listenerFd));
            }
            LinkListener linkListener = listener == null ? null : listener.linkListener();
            if (listener == null || linkListener == null || !maySelect()) {
                return;
            }
            InetSocketAddress bound = listener.address();
            InetSocketAddress local = bound.getAddress().isAnyLocalAddress() ? localAddress(fd) : bound;
            if (local == null) {
                return;
            }
            connection = engineOfCaller().accepted(linkListener, plainSocket(fd), new AddressPair(remote, local));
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
        try {
            listeners.remove(numberOf(fd));
        } catch (Throwable error) {
            record(error);
        }
    }

    private DivertedSocket divert(FileDescriptor fd, Connection connection, boolean established) {
        DivertedSocket socket = new DivertedSocket(fd, connection, established);
        Reason barred = tcpOnly.get(socket.fd());
        if (barred != null) {
            connection.linkControl.stayOnTcp(barred);
        }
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
