package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardSocketOptions;
import java.util.concurrent.Future;

/**
 * A restart without a gap. A server accepts one connection, closes its listener at the gate {@code drain}, and echoes
 * until that connection ends. It listens at the port {@code successorAt} if that is given. With {@code again=HOST} it is its
 * own successor.
 *
 * <p>The client keeps its first connection busy, and makes a second one at the gate {@code second}.
 */
public final class Draining {
    private static final int BYTES = 32 << 10;
    private static final int ROUNDS = 100;
    private static final SeededBytes STREAM = new SeededBytes(2);

    private Draining() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        if (options.isClient()) {
            call(options);
            return;
        }
        Socket first = acceptOne(options, options.address().getHostString(), options.count("successorAt", 0));
        if (options.has("again")) {
            acceptOne(options, options.text("again", ""), first.getLocalPort());
        }
    }

    /** The thread that echoes keeps the JVM alive. */
    private static Socket acceptOne(Options options, String host, int port) throws IOException, InterruptedException {
        Socket socket;
        try (ServerSocket listener = new ServerSocket()) {
            listener.setOption(StandardSocketOptions.SO_REUSEPORT, options.has("reusePort"));
            listener.bind(new InetSocketAddress(host, port));
            System.out.println((port == 0 ? "port " : "successor ") + listener.getLocalPort());
            socket = listener.accept();
            new Thread(() -> EchoLoop.run(socket)).start();
            Gate.pass(options, "drain");
        }
        System.out.println("draining yes");
        return socket;
    }

    private static void call(Options options) throws IOException, InterruptedException {
        try (Duplex first = options.connect()) {
            STREAM.echo(first, 0, BYTES, ROUNDS);
            Future<Boolean> second = Tasks.run(() -> {
                Gate.pass(options, "second");
                try (Duplex duplex = options.connect()) {
                    STREAM.echo(duplex, 1, BYTES, ROUNDS);
                }
            });
            for (long position = 0; !second.isDone(); position += BYTES) {
                STREAM.echo(first, position, BYTES, 1);
                Thread.sleep(20);
            }
            Tasks.await(second);
            STREAM.echo(first, 2, BYTES, ROUNDS);
        }
    }
}
