package io.rdmasock.testapps.apps;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;

/**
 * Holds both ends of connections that firewall rules disguise as each other, and sends the same messages on all of them
 * until the gate "stop" opens. It first waits until an ordinary connection has left TCP, so links are known to work.
 * The argument {@code layout} names a {@link Layout}, and {@code download} makes only the servers write.
 */
public final class LookAlikes {
    public static final int SERVER_PORT = 7000;
    public static final int OTHER_SERVER_PORT = 7001;

    /** NAT leads from here to the server, and no rule is to select it. */
    public static final int SIDE_PORT = 7002;

    public static final int CLIENT_PORT = 20000;
    public static final int OTHER_CLIENT_PORT = 20001;

    private static final ByteBuffer MESSAGE = US_ASCII.encode("sixteen letters.");
    private static final ByteBuffer HEADER = US_ASCII.encode("PROXY\r\n");

    public enum Layout {
        /** Two connections from one port to two ports, of which NAT makes one. */
        TWINS,
        /** A client whom NAT leads to the other port, where a relay goes on in the client's name. */
        RELAY,
        RELAY_WITH_HEADER,
        RELAY_THAT_CHANGES_BYTES,
        /** A client whom NAT leads to a server at the other port. */
        REDIRECTED,
        /** Listens where that client believes its server to be, and has a connection in the client's name. */
        SQUATTER
    }

    /** @param mask what a relay does to each byte */
    private record Ends(SocketChannel client, SocketChannel server, int mask) {}

    private final Options options;
    private final Layout layout;

    private LookAlikes(Options options) {
        this.options = options;
        layout = Layout.valueOf(options.text("layout", ""));
    }

    public static void main(String[] arguments) throws IOException {
        LookAlikes program = new LookAlikes(new Options(arguments));
        program.awaitOrdinaryLink();
        List<Ends> connections = program.open();
        System.out.println("open " + connections.size());
        long messages = 0;
        for (; messages == 0 || messages % 100 != 0 || !Gate.isOpen(program.options, "stop"); messages++) {
            if (!program.options.has("download")) {
                exchange(connections, true);
            }
            exchange(connections, false);
        }
        System.out.println("intact " + messages);
        System.exit(0);
    }

    private void awaitOrdinaryLink() throws IOException {
        try (ServerSocketChannel listener = listen(0);
                Duplex client = new ChannelDuplex(SocketChannel.open(listener.getLocalAddress()));
                Duplex server = new ChannelDuplex(listener.accept())) {
            var answers = Tasks.run(new PingPong(server, ByteBuffer.allocate(64))::answer);
            PingPong requests = new PingPong(client, ByteBuffer.allocate(64));
            requests.runUntilOffTcp();
            requests.finish();
            Tasks.await(answers);
        }
    }

    private List<Ends> open() throws IOException {
        List<Ends> all = new ArrayList<>();
        ServerSocketChannel listener = listen(layout == Layout.REDIRECTED ? OTHER_SERVER_PORT : SERVER_PORT);
        switch (layout) {
            case TWINS -> {
                all.add(new Ends(connect(CLIENT_PORT, SIDE_PORT), accept(listener), 0));
                all.add(new Ends(connect(CLIENT_PORT, SERVER_PORT), accept(listener), 0));
            }
            case REDIRECTED -> all.add(new Ends(connect(CLIENT_PORT, SERVER_PORT), accept(listener), 0));
            case SQUATTER -> all.add(new Ends(connect(OTHER_CLIENT_PORT, SIDE_PORT), accept(listener), 0));
            default -> all.add(openThroughRelay(listener));
        }
        return all;
    }

    private Ends openThroughRelay(ServerSocketChannel listener) throws IOException {
        int mask = layout == Layout.RELAY_THAT_CHANGES_BYTES ? 1 : 0;
        ServerSocketChannel relay = listen(OTHER_SERVER_PORT);
        // The relay's side is open first, so that the client's offer finds it.
        SocketChannel back = connect(OTHER_CLIENT_PORT, SIDE_PORT);
        Ends ends = new Ends(connect(CLIENT_PORT, SERVER_PORT), accept(listener), mask);
        SocketChannel front = accept(relay);
        if (layout == Layout.RELAY_WITH_HEADER) {
            back.write(HEADER.duplicate());
            new ChannelDuplex(ends.server).readFully(ByteBuffer.allocate(HEADER.remaining()));
        }
        var unusedUpstream = Tasks.run(() -> relay(front, back, 0, mask));
        var unusedDownstream = Tasks.run(() -> relay(back, front, mask, 0));
        return ends;
    }

    /** Like a proxy that parses what it relays, it stops at any byte that is no part of a message. */
    private static void relay(SocketChannel from, SocketChannel to, int maskIn, int maskOut) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(1024);
        for (long count = 0; from.read(bytes.clear()) > 0; to.write(bytes.flip())) {
            for (int i = 0; i < bytes.position(); i++) {
                int expected = MESSAGE.get((int) (count++ % MESSAGE.limit()));
                if ((bytes.get(i) ^ maskIn) != expected) {
                    System.err.println("the relay read a foreign byte at " + count);
                    System.exit(1);
                }
                bytes.put(i, (byte) (expected ^ maskOut));
            }
        }
    }

    private static void exchange(List<Ends> connections, boolean isUpstream) throws IOException {
        for (Ends ends : connections) {
            (isUpstream ? ends.client : ends.server).write(message(isUpstream ? 0 : ends.mask));
        }
        for (Ends ends : connections) {
            ByteBuffer got = ByteBuffer.allocate(MESSAGE.limit());
            new ChannelDuplex(isUpstream ? ends.server : ends.client).readFully(got);
            if (!got.flip().equals(message(isUpstream ? ends.mask : 0))) {
                System.err.println("a message arrived changed");
                System.exit(1);
            }
        }
    }

    private static ByteBuffer message(int mask) {
        ByteBuffer bytes = ByteBuffer.allocate(MESSAGE.limit());
        while (bytes.hasRemaining()) {
            bytes.put((byte) (MESSAGE.get(bytes.position()) ^ mask));
        }
        return bytes.flip();
    }

    private InetSocketAddress address(int port) {
        return new InetSocketAddress(options.address().getAddress(), port);
    }

    private ServerSocketChannel listen(int port) throws IOException {
        return ServerSocketChannel.open().bind(address(port));
    }

    private static SocketChannel accept(ServerSocketChannel listener) throws IOException {
        return listener.accept().setOption(StandardSocketOptions.TCP_NODELAY, true);
    }

    private SocketChannel connect(int fromPort, int toPort) throws IOException {
        SocketChannel channel = SocketChannel.open()
                .setOption(StandardSocketOptions.SO_REUSEADDR, true)
                .setOption(StandardSocketOptions.TCP_NODELAY, true)
                .bind(address(fromPort));
        channel.connect(address(toPort));
        return channel;
    }
}
