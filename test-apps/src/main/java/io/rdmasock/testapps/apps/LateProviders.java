package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.AsynchronousSocketChannel;
import java.nio.channels.spi.SelectorProvider;

/**
 * Runs an {@link Exchange} with socket factories that must not be called, and chooses a selector provider afterwards.
 * It is meant for {@link AsynchronousSocketChannel}s, which use neither, and no {@link ProxySelector}.
 */
public final class LateProviders {
    private LateProviders() {}

    @SuppressWarnings("deprecation")
    public static void main(String[] arguments) throws IOException {
        Socket.setSocketImplFactory(() -> {
            throw new AssertionError("the socket factory was called");
        });
        ServerSocket.setSocketFactory(() -> {
            throw new AssertionError("the server socket factory was called");
        });
        Exchange.main(arguments);
        System.setProperty("java.nio.channels.spi.SelectorProvider", "sun.nio.ch.PollSelectorProvider");
        System.out.println("provider " + SelectorProvider.provider().getClass().getSimpleName());
    }
}
