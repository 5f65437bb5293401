package io.rdmasock.testapps.apps.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.testapps.apps.Options;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/** Carries messages between the two JVMs of a test, on a Unix socket, which the agent leaves alone. */
final class ControlChannel {
    private final SocketChannel channel;
    private final DataInputStream in;

    /** The server says on which TCP port it listens, and waits here for its client. */
    ControlChannel(Options options, int port) throws IOException {
        // Beside the folders of both JVMs, and relative since the length of such a name is limited.
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of("../control-" + port);
        if (options.isClient()) {
            channel = SocketChannel.open(address);
        } else {
            try (ServerSocketChannel listener =
                    ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address)) {
                System.out.println("port " + port);
                channel = listener.accept();
            }
        }
        in = new DataInputStream(Channels.newInputStream(channel));
    }

    synchronized void send(String message) throws IOException {
        byte[] bytes = message.getBytes(UTF_8);
        ByteBuffer framed = ByteBuffer.allocate(Integer.BYTES + bytes.length);
        channel.write(framed.putInt(bytes.length).put(bytes).flip());
    }

    /** For one thread. */
    String receive() throws IOException {
        return new String(in.readNBytes(in.readInt()), UTF_8);
    }
}
