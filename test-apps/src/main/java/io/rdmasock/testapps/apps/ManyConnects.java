package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;

/**
 * After the gate {@code connect}, the client makes all its connects at once, each on a thread, and through each API in
 * turn. Each connection then carries a checked echo. None closes before all have done so.
 */
public final class ManyConnects {
    private static final int BYTES = 4096;
    private static final int ROUNDS = 8;
    private static final SeededBytes STREAM = new SeededBytes(1);

    private ManyConnects() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        Options options = new Options(arguments);
        int connections = options.count("connections", 200);
        List<Future<Boolean>> tasks = options.isClient() ? connect(options, connections) : serve(options, connections);
        for (Future<Boolean> task : tasks) {
            Tasks.await(task);
        }
    }

    private static List<Future<Boolean>> serve(Options options, int connections) throws IOException {
        List<Future<Boolean>> tasks = new ArrayList<>();
        try (ServerSocket listener = new ServerSocket()) {
            listener.bind(options.address(), options.count("backlog", Api.BACKLOG));
            System.out.println("port " + listener.getLocalPort());
            while (tasks.size() <= connections) {
                Socket socket = listener.accept();
                tasks.add(Tasks.run(() -> EchoLoop.run(socket)));
            }
        }
        return tasks;
    }

    private static List<Future<Boolean>> connect(Options options, int connections)
            throws IOException, InterruptedException {
        // One connection goes ahead, so that both agents are loaded.
        try (Duplex first = options.connect()) {
            STREAM.echo(first, 0, BYTES, ROUNDS);
        }
        Gate.pass(options, "connect");
        CountDownLatch busy = new CountDownLatch(connections);
        List<Future<Boolean>> tasks = new ArrayList<>();
        Api[] apis = Api.values();
        for (int i = 0; i < connections; i++) {
            Api api = apis[i % apis.length];
            long start = i;
            tasks.add(Tasks.run(() -> {
                Duplex duplex;
                try {
                    duplex = api.connect(options.address());
                    STREAM.echo(duplex, start, BYTES, ROUNDS);
                } finally {
                    busy.countDown();
                }
                busy.await();
                duplex.close();
            }));
        }
        System.out.println("connecting " + tasks.size());
        return tasks;
    }
}
