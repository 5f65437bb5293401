package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The jar reads the rule files of format 1, and keeps the fields of report 1. */
class StoredFormatsIT extends OnHost {
    private static final Path STORED = Project.ROOT.resolve("test-apps/src/test/resources/format-1");

    /** On a loaded machine a peer can pause for seconds, which must not end a link before the test does. */
    private static final Jvm REQUIRED = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags("-Drdmasock.stall-timeout=1h");

    static Set<String> explainArguments() throws IOException {
        return stored("explain.json").keySet();
    }

    @ParameterizedTest
    @MethodSource("explainArguments")
    void storedRuleFilesLeadToTheStoredDecisions(String arguments) throws IOException {
        // The command prints in the locale's charset, and the stored values are not all ASCII.
        List<String> command =
                new ArrayList<>(List.of("env", "-C", STORED.toString(), "LC_ALL=C.UTF-8", Jdk.CURRENT.java()));
        Collections.addAll(command, "-XX:TieredStopAtLevel=1", "-jar", Project.AGENT.toString(), "explain", "--json");
        Collections.addAll(command, arguments.split(" ", -1));
        JsonObject explained = Commands.json(host.start(command.toArray(String[]::new)));

        assertThat(flatten(explained, JsonElement::toString))
                .containsAllEntriesOf(flatten(stored("explain.json").get(arguments), JsonElement::toString));
    }

    @Test
    void theReportOfALinkedConnectionKeepsItsFields() throws IOException {
        Flow flow = Flow.start(host, REQUIRED);
        flow.goesOnBySharedMemory(host);
        Child server = flow.pair().server();
        new Commands(host, Jdk.CURRENT).start("off", "" + server.pid()).succeed();
        flow.goesOn();
        flow.endsIntact();

        assertKeepsFields(server, "report-linked.json");
    }

    @Test
    void theReportOfARefusedConnectionKeepsItsFields() throws IOException {
        Flow flow = Flow.start(new Pair.Side(host, AGENT), new Pair.Side(host, AGENT.flags("-Drdmasock.max-links=0")));
        Child client = flow.pair().client();
        client.awaitThat("warned", () -> client.err().contains("max-links"));
        flow.endsIntact();

        assertKeepsFields(client, "report-refused.json");
    }

    private static void assertKeepsFields(Child end, String storedName) throws IOException {
        JsonObject report = end.report().json();
        JsonObject stored = stored(storedName);
        assertThat(report.get("format")).isEqualTo(stored.get("format"));
        assertThat(fieldTypes(report)).containsAllEntriesOf(fieldTypes(stored));
    }

    private static JsonObject stored(String name) throws IOException {
        return JsonParser.parseString(Files.readString(STORED.resolve(name))).getAsJsonObject();
    }

    private static Map<String, String> fieldTypes(JsonObject report) {
        Map<String, String> types = new TreeMap<>();
        // The keys under "warnings" are messages, which a release may reword.
        flatten(report, StoredFormatsIT::typeOf)
                .forEach((path, type) -> types.put(path.replaceFirst("^/warnings/.*", "/warnings/*"), type));
        return types;
    }

    private static String typeOf(JsonElement leaf) {
        if (leaf.isJsonPrimitive() && leaf.getAsJsonPrimitive().isString()) {
            return "string";
        }
        return leaf.toString().replaceFirst("^-?\\d+$", "integer");
    }

    /** Maps the path of every value to its description. An object is listed as such, so that it may gain fields. */
    private static Map<String, String> flatten(JsonElement root, Function<JsonElement, String> describeLeaf) {
        Map<String, String> byPath = new TreeMap<>();
        flatten("", root, describeLeaf, byPath);
        return byPath;
    }

    private static void flatten(
            String path, JsonElement value, Function<JsonElement, String> describeLeaf, Map<String, String> byPath) {
        if (value instanceof JsonObject object) {
            byPath.put(path, "object");
            object.asMap().forEach((name, field) -> flatten(path + "/" + name, field, describeLeaf, byPath));
        } else if (value instanceof JsonArray array) {
            byPath.put(path, "array of " + array.size());
            for (int i = 0; i < array.size(); i++) {
                flatten(path + "/" + i, array.get(i), describeLeaf, byPath);
            }
        } else {
            byPath.put(path, describeLeaf.apply(value));
        }
    }
}
