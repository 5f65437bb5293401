package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.Permission;

/**
 * A ping-pong whose server accepts only after the gate "accept" opens. Both ends print {@code lookup NAME THREAD} for
 * each host name that their JVM looks up. It needs a JDK that still has the security manager.
 */
public final class LateAccept {
    private LateAccept() {}

    /** Permits everything. InetAddress asks the security manager about a name, with port -1, before each look-up. */
    @SuppressWarnings("removal")
    private static final class LookupPrinter extends SecurityManager {
        @Override
        public void checkPermission(Permission permission) {}

        @Override
        public void checkConnect(String host, int port) {
            if (port == -1) {
                System.out.println(
                        "lookup " + host + " " + Thread.currentThread().getName());
            }
        }
    }

    @SuppressWarnings("removal")
    public static void main(String[] arguments) throws IOException, InterruptedException {
        System.setSecurityManager(new LookupPrinter());
        Options options = new Options(arguments);
        if (options.isClient()) {
            try (Duplex duplex = options.connect()) {
                System.out.println("connected yes");
                PingPong pingPong = new PingPong(duplex, ByteBuffer.allocate(64));
                for (int i = 0; i < 2000; i++) {
                    pingPong.roundTrip();
                }
                pingPong.finish();
            }
            return;
        }
        try (Duplex.Listener listener = options.listen()) {
            Gate.pass(options, "accept");
            try (Duplex duplex = listener.accept()) {
                new PingPong(duplex, ByteBuffer.allocate(64)).answer();
            }
        }
    }
}
