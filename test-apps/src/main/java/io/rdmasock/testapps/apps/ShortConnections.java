package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** Measures connections that carry {@code requests} each. The server also says how long its JVM took to listen. */
public final class ShortConnections {
    private ShortConnections() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        ByteBuffer message = ByteBuffer.allocate(64);
        int requests = options.count("requests", 1);
        if (options.isClient()) {
            InetSocketAddress server = options.address();
            new Window(options).measure(() -> converse(server, message.put(0, (byte) 1), requests));
            converse(server, message.put(0, (byte) 0), requests);
            return;
        }
        try (Duplex.Listener listener = options.listen()) {
            long listening = System.currentTimeMillis();
            do {
                try (Duplex duplex = listener.accept()) {
                    for (int i = 0; i < requests; i++) {
                        duplex.readFully(message.clear());
                        duplex.write(message.flip());
                    }
                }
            } while (message.get(0) != 0);
            System.out.println("startupMillis "
                    + (listening - ManagementFactory.getRuntimeMXBean().getStartTime()));
        }
    }

    /** The server closes first, so that the client does not run out of ports. */
    private static long converse(InetSocketAddress server, ByteBuffer message, int requests) throws IOException {
        try (Duplex duplex = Api.SOCKET.connect(server)) {
            for (int i = 0; i < requests; i++) {
                duplex.write(message.clear());
                duplex.readFully(message.clear());
            }
            return duplex.read(message.clear()) < 0 ? 1 : 0;
        }
    }
}
