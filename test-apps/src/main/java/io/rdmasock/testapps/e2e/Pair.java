package io.rdmasock.testapps.e2e;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A server and its client, each in a JVM of its own. */
public record Pair(Child server, Child client) {
    /** Where and how one of the two runs. */
    public record Side(Place place, Jvm jvm) {}

    public static Pair start(Place place, Jvm both, Class<?> main, String... arguments) throws IOException {
        return start(new Side(place, both), new Side(place, both), main, arguments);
    }

    public static Pair start(Side serving, Side calling, Class<?> main, String... arguments) throws IOException {
        List<String> all = new ArrayList<>(List.of("host=" + serving.place().address()));
        Collections.addAll(all, arguments);
        Child server = serving.jvm().start(serving.place(), main, all.toArray(String[]::new));
        all.add("port=" + server.value("port"));
        return new Pair(server, calling.jvm().start(calling.place(), main, all.toArray(String[]::new)));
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
