package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.Map;

/** A program's {@code name=value} arguments. */
public final class Options {
    private final Map<String, String> values = new HashMap<>();

    public Options(String... arguments) {
        for (String argument : arguments) {
            String[] pair = argument.split("=", 2);
            values.put(pair[0], pair.length == 2 ? pair[1] : "true");
        }
    }

    public String text(String name, String otherwise) {
        return values.getOrDefault(name, otherwise);
    }

    public long number(String name, long otherwise) {
        return Long.parseLong(text(name, Long.toString(otherwise)));
    }

    public int count(String name, int otherwise) {
        return Math.toIntExact(number(name, otherwise));
    }

    public boolean has(String name) {
        return values.containsKey(name);
    }

    public Api api() {
        return Api.valueOf(text("api", "SOCKET"));
    }

    public ByteBuffer buffer(int bytes) {
        return has("direct") ? ByteBuffer.allocateDirect(bytes) : ByteBuffer.allocate(bytes);
    }

    /** A program that is given a port is the client. */
    public boolean isClient() {
        return has("port");
    }

    public InetSocketAddress address() {
        return new InetSocketAddress(text("host", "127.0.0.1"), count("port", 0));
    }

    /** Listens, and prints the port. */
    public Duplex.Listener listen() throws IOException {
        Duplex.Listener listener = has("unix")
                ? ChannelDuplex.listener(
                        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(unixAddress()), false)
                : api().listen(address());
        System.out.println("port " + listener.port());
        return listener;
    }

    public Duplex connect() throws IOException {
        return has("unix") ? new ChannelDuplex(SocketChannel.open(unixAddress())) : api().connect(address());
    }

    private UnixDomainSocketAddress unixAddress() {
        // The socket lies beside both ends' folders. Its path is relative, because Unix socket paths must be short.
        return UnixDomainSocketAddress.of("../" + text("unix", ""));
    }

    /** Connects or accepts the program's only connection. */
    public Duplex open() throws IOException {
        if (isClient()) {
            return connect();
        }
        try (Duplex.Listener listener = listen()) {
            return listener.accept();
        }
    }
}
