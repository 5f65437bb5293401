package io.rdmasock.testapps.e2e;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Project;
import io.rdmasock.testapps.harness.TestHost;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Runs the jar's commands, under a prefix such as {@code prlimit} if there is one. */
record Commands(TestHost testHost, Jdk jdk, List<String> prefix) {
    Commands(TestHost testHost, Jdk jdk) {
        this(testHost, jdk, List.of());
    }

    Child start(String... arguments) throws IOException {
        List<String> words = new ArrayList<>(prefix);
        Collections.addAll(
                words, jdk.java(), "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", Project.AGENT.toString());
        Collections.addAll(words, arguments);
        return testHost.start(words.toArray(String[]::new));
    }

    /** Starts the server's side of a measurement, and waits until it listens. */
    Child serve(String... arguments) throws IOException {
        Child server = start(arguments);
        server.awaitThat("listened", () -> server.err().contains("waiting for a client"));
        return server;
    }

    static JsonObject json(Child child) throws IOException {
        return JsonParser.parseString(child.succeed().out()).getAsJsonObject();
    }

    static List<JsonObject> list(JsonObject parent, String name) {
        return parent.getAsJsonArray(name).asList().stream()
                .map(JsonElement::getAsJsonObject)
                .toList();
    }
}
