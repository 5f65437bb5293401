package io.rdmasock.core.link.shm;

import io.rdmasock.bindings.libc.UnixConnection;
import io.rdmasock.bindings.libc.UnixListener;
import io.rdmasock.core.common.Backoff;
import io.rdmasock.core.common.Clock;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.link.Transport;
import io.rdmasock.core.loop.PendingHandshake;
import io.rdmasock.core.loop.Reactor;
import io.rdmasock.core.loop.Timer;
import io.rdmasock.core.loop.UnixAcceptor;
import io.rdmasock.core.wire.AddressPair;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a socket file in the {@link ShmFolder} for each address of one TCP listener. Every container has loopback and the
 * wildcard address, so those get none. Owned by the reactor.
 */
final class FolderListener implements Runnable {
    /** How soon a new address gets its file, and a file that could not be made or was deleted is made again. */
    private static final long REVIEW_NANOS = TimeUnit.SECONDS.toNanos(8);

    private final Reactor reactor;
    private final ShmFolder folder;
    private final InetSocketAddress listener;
    private final Function<UnixConnection, PendingHandshake.Step> stepFor;
    private final Timer timer = new Timer(this);
    private final Map<InetSocketAddress, Runnable> closers = new HashMap<>();

    /** Paces the attempts at a file that another server has, as one does until it hears of its successor. */
    private final Backoff whileTaken = new Backoff();

    FolderListener(
            Reactor reactor,
            ShmFolder folder,
            InetSocketAddress listener,
            Function<UnixConnection, PendingHandshake.Step> stepFor) {
        this.reactor = reactor;
        this.folder = folder;
        this.listener = listener;
        this.stepFor = stepFor;
    }

    void start() {
        if (!listener.getAddress().isLoopbackAddress()) {
            reactor.schedule(timer, 0);
        }
    }

    @Override
    public void run() {
        reactor.schedule(timer, Clock.now() + REVIEW_NANOS);
        try {
            List<InetSocketAddress> wanted = addresses();
            for (InetSocketAddress known : List.copyOf(closers.keySet())) {
                if (!wanted.contains(known) || !folder.mayHave(known)) {
                    close(known);
                }
            }
            for (InetSocketAddress address : wanted) {
                if (!closers.containsKey(address)) {
                    open(address);
                }
            }
        } catch (SocketException e) {
            warn(e.getMessage());
        }
    }

    private List<InetSocketAddress> addresses() throws SocketException {
        if (!listener.getAddress().isAnyLocalAddress()) {
            return List.of(listener);
        }
        List<InetSocketAddress> all = new ArrayList<>();
        for (NetworkInterface each : Collections.list(NetworkInterface.getNetworkInterfaces())) {
            for (InetAddress address : Collections.list(each.getInetAddresses())) {
                if (!address.isLoopbackAddress() && !address.isLinkLocalAddress()) {
                    all.add(new InetSocketAddress(address, listener.getPort()));
                }
            }
        }
        return all;
    }

    private void open(InetSocketAddress address) {
        UnixListener socket;
        try {
            socket = folder.listen(address);
        } catch (IOException e) {
            warn(e.getMessage());
            return;
        }
        if (socket == null) {
            whileTaken.failed(Clock.now());
            reactor.schedule(timer, whileTaken.untilAtMost(Transport.ADDRESS_RETRY_NANOS));
            if (whileTaken.failingForNanos(Clock.now()) > REVIEW_NANOS) {
                warn("another server has the file for " + AddressPair.text(address));
            }
            return;
        }
        try {
            closers.put(address, UnixAcceptor.open(reactor, socket, stepFor));
        } catch (Throwable error) {
            reactor.unwatch(socket.fd());
            socket.close();
            throw error;
        }
    }

    private static void warn(@Nullable String cause) {
        Log.once("shm-dir", "clients in other containers stay on TCP, because shm-dir can't be used: " + cause);
    }

    private void close(InetSocketAddress address) {
        folder.remove(address);
        Runnable closer = closers.remove(address);
        if (closer != null) {
            closer.run();
        }
    }

    void close() {
        reactor.cancel(timer);
        for (InetSocketAddress address : List.copyOf(closers.keySet())) {
            close(address);
        }
    }
}
