package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * The server listens and never accepts. The client connects with a time-out in each way that the JDK has, and prints how
 * that ended. With {@code full}, the server first fills its own backlog, so that TCP itself can't connect.
 */
public final class TimedConnect {
    private static final int MAX_QUEUED = 16;

    private TimedConnect() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        if (!options.isClient()) {
            listen(options);
            return;
        }
        int millis = options.count("millis", 0);
        try (Selector selector = Selector.open();
                SocketChannel channel = SocketChannel.open()) {
            System.out.println("socket " + outcome(new Socket(), options.address(), millis));
            System.out.println("adaptor " + outcome(SocketChannel.open().socket(), options.address(), millis));
            channel.configureBlocking(false).register(selector, SelectionKey.OP_CONNECT);
            System.out.println("selected " + (channel.connect(options.address()) || selector.select(millis) > 0));
        }
    }

    private static void listen(Options options) throws IOException, InterruptedException {
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(options.address(), options.has("full") ? 1 : MAX_QUEUED);
            List<Socket> queued = new ArrayList<>();
            try {
                while (options.has("full") && queued.size() < MAX_QUEUED) {
                    Socket socket = new Socket();
                    queued.add(socket);
                    socket.connect(listener.getLocalSocketAddress(), 300);
                }
            } catch (SocketTimeoutException full) {
                // The kernel now drops each SYN.
            }
            System.out.println("port " + listener.getLocalPort());
            Gate.pass(options, "done");
            for (Socket socket : queued) {
                socket.close();
            }
        }
    }

    private static String outcome(Socket socket, InetSocketAddress server, int millis) {
        try (socket) {
            socket.connect(server, millis);
            return "connected";
        } catch (IOException e) {
            return e.toString();
        }
    }
}
