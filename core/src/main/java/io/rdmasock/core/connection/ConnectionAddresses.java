package io.rdmasock.core.connection;

import io.rdmasock.core.wire.AddressPair;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;

/** The two ends of a connection. Guarded by the connection's lock. */
public final class ConnectionAddresses {
    final InetSocketAddress server;
    final boolean isConnector;

    /** For a connector: the {@link System#nanoTime} at which its call of connect returned. */
    final long connectNanos;

    private final PlainSocket socket;

    /** A connector's own address is looked up when first needed, which for most short connections is never. */
    private @Nullable AddressPair pair;

    private ConnectionAddresses(PlainSocket socket, InetSocketAddress server, boolean isConnector, long connectNanos) {
        this.socket = socket;
        this.server = server;
        this.isConnector = isConnector;
        this.connectNanos = connectNanos;
    }

    public static ConnectionAddresses connecting(PlainSocket socket, InetSocketAddress server, long connectNanos) {
        return new ConnectionAddresses(socket, server, true, connectNanos);
    }

    public static ConnectionAddresses accepted(PlainSocket socket, AddressPair pair) {
        ConnectionAddresses addresses = new ConnectionAddresses(socket, pair.server(), false, 0);
        addresses.pair = pair;
        return addresses;
    }

    /** The socket must be open. */
    public AddressPair pair() {
        if (pair == null) {
            pair = new AddressPair(socket.localAddress(), server);
        }
        return pair;
    }
}
