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

    public static Pair start(Side serverSide, Side clientSide, Class<?> main, String... arguments) throws IOException {
        List<String> all =
                new ArrayList<>(List.of("host=" + serverSide.testHost().address()));
        Collections.addAll(all, arguments);
        Child server = serverSide.jvm().start(serverSide.testHost(), main, all.toArray(String[]::new));
        all.add("port=" + server.value("port"));
        return new Pair(server, clientSide.jvm().start(clientSide.testHost(), main, all.toArray(String[]::new)));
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
