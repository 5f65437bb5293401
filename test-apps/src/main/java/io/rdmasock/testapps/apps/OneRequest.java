package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;

/** Measures connections that carry one request each. The server also says how long its JVM took to listen. */
public final class OneRequest {
    private OneRequest() {}

    public static void main(String[] arguments) throws IOException {
        Options options = new Options(arguments);
        ByteBuffer message = ByteBuffer.allocate(64);
        if (options.isClient()) {
            InetSocketAddress server = options.address();
            new Window(options).measure(() -> request(server, message.put(0, (byte) 1)));
            request(server, message.put(0, (byte) 0));
            return;
        }
        try (Duplex.Listener listener = options.listen()) {
            long listening = System.currentTimeMillis();
            do {
                try (Duplex duplex = listener.accept()) {
                    duplex.readFully(message.clear());
                    duplex.write(message.flip());
                }
            } while (message.get(0) != 0);
            System.out.println("startupMillis "
                    + (listening - ManagementFactory.getRuntimeMXBean().getStartTime()));
        }
    }

    /** The server closes first, so that the client does not run out of ports. */
    private static long request(InetSocketAddress server, ByteBuffer message) throws IOException {
        try (Duplex duplex = Api.SOCKET.connect(server)) {
            duplex.write(message.clear());
            duplex.readFully(message.clear());
            return duplex.read(message.clear()) < 0 ? 1 : 0;
        }
    }
}
