package io.rdmasock.agent.startup;

import io.rdmasock.agent.socket.DivertedSocket;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.ConnectionSnapshot;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketImpl;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sun.nio.ch.RdmaSockSocket;

/**
 * Proves that the JDK's socket calls reach the hooks, by exchanging bytes over loopback. Finding every hook point does
 * not prove that: a new JDK may have another path to the kernel, or another agent may undo a rewrite. A call that
 * bypassed the hooks would read or write TCP while the stream is on a link.
 *
 * <p>The test's sockets go to an engine of their own, whose reactor never starts. So they get no link, and appear in no
 * rule or count. The test names the JDK's own implementations, so that it neither calls nor fixes the application's
 * selector provider, socket factory or proxy selector.
 *
 * <p>Owned by the calling thread.
 */
final class HookSelfTest {
    private static final long TIMEOUT_NANOS = TimeUnit.SECONDS.toNanos(5);
    private static final int LONGEST_IDLE_READ_MILLIS = 512;
    private static final byte REQUEST = 0x5a;
    private static final byte REPLY = 0x3c;

    private final HookTrace trace;

    private final long deadline = Clock.now() + TIMEOUT_NANOS;

    // What the hooks should have counted so far, over the connections that are open.
    private long sent;
    private long received;

    /** The test has shown that the hooks can't be relied on. */
    private static final class Fault extends Exception {
        private static final long serialVersionUID = 1;

        Fault(String message) {
            super(message);
        }
    }

    private HookSelfTest(HookTrace trace) {
        this.trace = trace;
    }

    /** Uses reflection, since javac warns of any use of an internal class. */
    private static SelectorProvider jdkSelectorProvider() throws IOException {
        try {
            return (SelectorProvider) Class.forName("sun.nio.ch.DefaultSelectorProvider")
                    .getMethod("get")
                    .invoke(null);
        } catch (ReflectiveOperationException e) {
            throw new IOException("the JDK's own selector provider can't be reached: " + e, e);
        }
    }

    private static SocketImpl newJdkSocketImpl(boolean isServer) throws IOException {
        try {
            return Class.forName("sun.nio.ch.NioSocketImpl")
                    .asSubclass(SocketImpl.class)
                    .getConstructor(boolean.class)
                    .newInstance(isServer);
        } catch (ReflectiveOperationException e) {
            throw new IOException("the JDK's own socket implementation can't be reached: " + e, e);
        }
    }

    /**
     * Returns what is wrong with the hooks, or null if nothing is.
     *
     * @throws IOException if the exchange could not be made, which proves nothing
     * @throws IllegalStateException if the test has to be repeated
     */
    static @Nullable String run(Hooks hooks, boolean withChannels) throws IOException {
        HookTrace trace = new HookTrace(newEngine());
        long errorsBefore = InternalErrors.count();
        try {
            hooks.trace = trace;
            new HookSelfTest(trace).exchange(withChannels);
            return null;
        } catch (Fault fault) {
            if (InternalErrors.count() != errorsBefore) {
                // A hook that meets a full heap leaves its socket to the JDK, which looks like a bypass.
                throw new IllegalStateException("an internal error disturbed the self-test of the hooks", fault);
            }
            return fault.getMessage();
        } finally {
            hooks.trace = null;
        }
    }

    private static Engine newEngine() {
        try {
            Config config = Config.of("connect * * via=shm\nbind * * via=shm");
            return new Engine(config.rules(), config.settings());
        } catch (ConfigException e) {
            throw new IllegalStateException(e);
        }
    }

    private void exchange(boolean withChannels) throws IOException, Fault {
        if (withChannels) {
            exchangeWithChannel(jdkSelectorProvider());
            expectAllClosed("SocketChannel.close");
        }
        exchangeWithSocket();
        expectAllClosed("Socket.close");
    }

    private static InetSocketAddress anyLoopbackPort() {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    }

    private void exchangeWithChannel(SelectorProvider provider) throws IOException, Fault {
        try (ServerSocketChannel listener = provider.openServerSocketChannel();
                SocketChannel client = provider.openSocketChannel();
                Selector selector = provider.openSelector()) {
            listener.bind(anyLoopbackPort()).configureBlocking(false);
            client.configureBlocking(false);
            boolean connected = client.connect(listener.getLocalAddress());
            expect(trace.sockets.size() == 1, "SocketChannel.connect");
            while (!connected) {
                await(selector, client, SelectionKey.OP_CONNECT);
                connected = client.finishConnect();
            }
            try (SocketChannel server = accept(selector, listener, client.getLocalAddress())) {
                expectSent(client.write(bufferOf(REQUEST)), "SocketChannel.write");
                answer(selector, server);
                ByteBuffer reply = ByteBuffer.allocate(1);
                do {
                    await(selector, client, SelectionKey.OP_READ);
                } while (client.read(reply) == 0);
                expectReceived(reply.get(0), REPLY, "SocketChannel.read");
            }
        }
    }

    private void exchangeWithSocket() throws IOException, Fault {
        try (ServerSocket listener = new ServerSocket(newJdkSocketImpl(true)) {};
                Socket client = new Socket(newJdkSocketImpl(false)) {}) {
            listener.bind(anyLoopbackPort());
            client.connect(listener.getLocalSocketAddress(), millisLeft());
            expect(trace.sockets.size() == 1, "Socket.connect");
            listener.setSoTimeout(millisLeft());
            try (Socket server = listener.accept()) {
                expectAccepted(client.getLocalSocketAddress(), server.getRemoteSocketAddress(), "ServerSocket.accept");
                waitInRead(client);
                server.getOutputStream().write(REPLY);
                expectSent(1, "Socket's write");
                client.setSoTimeout(millisLeft());
                expectReceived(client.getInputStream().read(), REPLY, "Socket's read");
            }
        }
    }

    private void expectAccepted(SocketAddress client, SocketAddress accepted, String call) throws IOException, Fault {
        if (!client.equals(accepted)) {
            throw new IOException("another program connected to the test's port");
        }
        expect(trace.sockets.size() == 2, call);
    }

    private SocketChannel accept(Selector selector, ServerSocketChannel listener, SocketAddress client)
            throws IOException, Fault {
        SocketChannel server;
        do {
            await(selector, listener, SelectionKey.OP_ACCEPT);
            server = listener.accept();
        } while (server == null);
        boolean usable = false;
        try {
            expectAccepted(client, server.getRemoteAddress(), "ServerSocketChannel.accept");
            server.configureBlocking(false);
            usable = true;
            return server;
        } finally {
            if (!usable) {
                server.close();
            }
        }
    }

    /** Uses the scattering and gathering calls, which have hooks of their own. */
    private void answer(Selector selector, SocketChannel server) throws IOException, Fault {
        ByteBuffer[] request = {ByteBuffer.allocate(1)};
        do {
            await(selector, server, SelectionKey.OP_READ);
        } while (server.read(request) == 0);
        expectReceived(request[0].get(0), REQUEST, "SocketChannel's scattering read");
        expectSent(server.write(new ByteBuffer[] {bufferOf(REPLY)}), "SocketChannel's gathering write");
    }

    /**
     * Reads while nothing can arrive. The JDK skips the wait if the time-out has already passed, so the time-out grows.
     */
    private void waitInRead(Socket client) throws IOException, Fault {
        trace.calls.clear();
        for (int millis = 1; millis <= LONGEST_IDLE_READ_MILLIS; millis *= 2) {
            client.setSoTimeout(millis);
            try {
                client.getInputStream().read();
                throw new Fault("Socket's read returned although nothing was sent");
            } catch (SocketTimeoutException expected) {
                if (trace.calls.contains(HookTrace.Call.POLL)) {
                    return;
                }
            }
        }
        expect(false, "the wait in Socket's read");
    }

    private void await(Selector selector, SelectableChannel channel, int operation) throws IOException, Fault {
        trace.calls.clear();
        SelectionKey key = channel.register(selector, operation);
        int ready;
        do {
            ready = selector.select(millisLeft());
            expect(trace.calls.contains(HookTrace.Call.EPOLL_CONTROL), "registering with a Selector");
            expect(trace.calls.contains(HookTrace.Call.EPOLL_WAIT), "Selector.select");
        } while (ready == 0);
        key.interestOps(0);
        selector.selectNow();
        selector.selectedKeys().clear();
    }

    private int millisLeft() throws SocketTimeoutException {
        long millis = TimeUnit.NANOSECONDS.toMillis(deadline - Clock.now());
        if (millis <= 0) {
            throw new SocketTimeoutException("the exchange over loopback timed out");
        }
        return (int) millis;
    }

    private static ByteBuffer bufferOf(byte value) {
        return ByteBuffer.wrap(new byte[] {value});
    }

    private void expectSent(long count, String call) throws IOException, Fault {
        if (count == 0) {
            throw new IOException("the kernel took no byte on a new connection");
        }
        sent += count;
        expectCounts(call);
    }

    private void expectReceived(int actual, byte expected, String call) throws Fault {
        if (actual != expected) {
            throw new Fault(call + " did not return the byte that was sent");
        }
        received++;
        expectCounts(call);
    }

    private void expectCounts(String call) throws Fault {
        long countedSent = 0;
        long countedReceived = 0;
        for (ConnectionSnapshot connection : trace.engine.snapshots()) {
            countedSent += connection.tcpSent();
            countedReceived += connection.tcpReceived();
        }
        expect(countedSent == sent && countedReceived == received, call);
    }

    @SuppressWarnings("ReferenceEquality")
    private void expectAllClosed(String call) throws Fault {
        expect(trace.engine.snapshots().isEmpty(), call);
        for (DivertedSocket socket : trace.sockets) {
            expect(RdmaSockSocket.withNumber(socket.fd()) != socket, call);
        }
        trace.sockets.clear();
        sent = 0;
        received = 0;
    }

    private static void expect(boolean passedThroughHooks, String call) throws Fault {
        if (!passedThroughHooks) {
            throw new Fault(call + " did not reach the agent");
        }
    }
}
