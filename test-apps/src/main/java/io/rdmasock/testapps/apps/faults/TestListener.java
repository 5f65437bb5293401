package io.rdmasock.testapps.apps.faults;

import io.rdmasock.testapps.apps.Api;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import org.jspecify.annotations.Nullable;

/** Accepts sockets of one API. It stays open until the program ends. */
final class TestListener {
    private static final int POLL_MILLIS = 5;

    private final Api api;
    private final Selector selector;
    private final ServerSocket socket;

    TestListener(Api api, Selector selector, InetSocketAddress address) throws IOException {
        this.api = api;
        this.selector = selector;
        socket = api == Api.SOCKET
                ? new ServerSocket()
                : ServerSocketChannel.open().socket();
        socket.bind(address);
        socket.setSoTimeout(POLL_MILLIS);
    }

    int port() {
        return socket.getLocalPort();
    }

    /** Returns null if no connection comes within a few milliseconds. */
    @Nullable
    TestSocket poll() throws IOException {
        try {
            return api == Api.SOCKET ? new TestSocket.OfStreams(socket.accept()) : wrap(socket.accept());
        } catch (SocketTimeoutException none) {
            return null;
        }
    }

    /** Closes the socket on an error, since the caller never gets it. */
    private TestSocket wrap(Socket accepted) throws IOException {
        try {
            return TestSocket.of(accepted.getChannel(), api, selector);
        } catch (VirtualMachineError error) {
            accepted.setSoLinger(true, 0);
            accepted.close();
            throw error;
        }
    }

    TestSocket accept() throws IOException {
        TestSocket accepted;
        do {
            accepted = poll();
        } while (accepted == null);
        return accepted;
    }
}
