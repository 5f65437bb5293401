package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A server and its client, each in a JVM of its own. */
public record Pair(Child server, Child client) {
    /** The host and the JVM of the server or of the client. */
    public record Side(TestHost testHost, Jvm jvm) {}

    public static Pair start(TestHost testHost, Jvm both, Class<?> main, String... arguments) throws IOException {
        return start(new Side(testHost, both), new Side(testHost, both), main, arguments);
    }

    /** In two guests, the JVMs start side by side, because each takes seconds. The client's program still runs second. */
    public static Pair start(Side serverSide, Side clientSide, Class<?> main, String... arguments) throws IOException {
        if (!(clientSide.testHost() instanceof Guest guest) || guest.equals(serverSide.testHost())) {
            return startInTurn(serverSide, clientSide, main, arguments);
        }
        List<String> all = withHost(serverSide, arguments);
        Child server = serverSide.jvm().start(serverSide.testHost(), main, all.toArray(String[]::new));
        all.add(0, main.getName());
        Child client = clientSide.jvm().start(guest, EarlyClient.class, all.toArray(String[]::new));
        EarlyClient.release(client, server.value("port"));
        return new Pair(server, client);
    }

    /** Starts the client's JVM only when the server listens, so that its agent has no head start. */
    public static Pair startInTurn(Side serverSide, Side clientSide, Class<?> main, String... arguments)
            throws IOException {
        List<String> all = withHost(serverSide, arguments);
        Child server = serverSide.jvm().start(serverSide.testHost(), main, all.toArray(String[]::new));
        all.add("port=" + server.value("port"));
        return new Pair(server, clientSide.jvm().start(clientSide.testHost(), main, all.toArray(String[]::new)));
    }

    private static List<String> withHost(Side serverSide, String... arguments) {
        List<String> all =
                new ArrayList<>(List.of("host=" + serverSide.testHost().address()));
        Collections.addAll(all, arguments);
        return all;
    }

    public Pair succeed() throws IOException {
        client.succeed();
        server.succeed();
        return this;
    }

    public List<Child> both() {
        return List.of(server, client);
    }
}
