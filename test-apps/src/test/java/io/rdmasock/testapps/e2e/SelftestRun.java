package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.rdmasock.testapps.harness.Child;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The two ends of one selftest, with short steps. */
record SelftestRun(Child server, Child client) {
    static final List<String> STREAM_STEPS =
            List.of("socket", "channel", "selector", "asynchronous", "transfer-to", "connections", "moves");

    /** Gives both ends the options. */
    static SelftestRun start(Commands atServer, Commands atClient, String host, String... options) throws IOException {
        Child server = atServer.serve(words(options, "selftest"));
        return new SelftestRun(server, atClient.start(words(options, "selftest", host, "--step-time", "200ms")));
    }

    private static String[] words(String[] options, String... first) {
        return Stream.concat(Stream.of(first), Stream.of(options)).toArray(String[]::new);
    }

    /** Waits for the client to end. */
    String reportText() throws IOException {
        client.status();
        return Files.readString(client.folder().resolve("rdma-sock-selftest.json"));
    }

    JsonObject report() throws IOException {
        return JsonParser.parseString(reportText()).getAsJsonObject();
    }

    JsonObject step(String name) throws IOException {
        return Commands.list(report(), "steps").stream()
                .filter(step -> step.get("step").getAsString().equals(name))
                .findFirst()
                .orElseThrow(() -> new AssertionError("the report has no step " + name));
    }

    /** Asserts that both ends pass, and returns the bytes that the steps claim to have checked on the link. */
    long passesOver(String link) throws IOException {
        assertThat(List.of(client.succeed().out(), server.succeed().out()))
                .allSatisfy(out -> assertThat(out)
                        .containsPattern("PASS +moves .* back to " + link)
                        .containsPattern("PASS +lat .* over " + link + ", and .* over TCP")
                        .containsPattern("PASS +bw .* over " + link + ", and .* over TCP")
                        .contains("selftest passed"));
        long bytes = 0;
        for (String name : STREAM_STEPS) {
            bytes += checkedBytes(name, link);
        }
        return bytes;
    }

    /** Asserts that a step passed on this link, and returns the bytes that it claims to have checked. */
    long checkedBytes(String name, String link) throws IOException {
        JsonObject step = step(name);
        assertThat(step.get("verdict").getAsString()).as(name).isEqualTo("pass");
        assertThat(step.get("link").getAsString()).as(name).isEqualTo(link);
        assertThat(step.get("checkedBytes").getAsLong()).as(name).isPositive();
        return step.get("checkedBytes").getAsLong();
    }

    /** Asserts that both ends fail, and that each of them and the report give these words for the step. */
    void failsAt(String name, String... words) throws IOException {
        for (Child end : List.of(client, server)) {
            assertThat(end.status()).isEqualTo(1);
            assertThat(end.out().lines().filter(line -> line.matches("FAIL +" + name + " .*")))
                    .as(end.out() + end.err())
                    .singleElement()
                    .asString()
                    .contains(words);
            assertThat(end.out()).contains("selftest FAILED");
        }
        assertThat(report().get("verdict").getAsString()).isEqualTo("fail");
        assertThat(step(name).get("text").getAsString()).contains(words);
    }

    /** Asserts that the report has no address, GUID, key or path, and none of these names. */
    void reportNamesNobody(String... names) throws IOException {
        // A version can have four numbers.
        assertThat(reportText().replaceAll("\"(kernel|jdk)\": .*|Java \\S+", ""))
                .doesNotContainPattern("\\d+\\.\\d+\\.\\d+\\.")
                .doesNotContain("192.0.", "127.0.0")
                .doesNotContainPattern("\\p{XDigit}*:\\p{XDigit}*:\\p{XDigit}")
                .doesNotContainPattern("0x\\p{XDigit}")
                .doesNotContainPattern("[ \"=(]/\\w");
        for (String name : names) {
            assertThat(reportText()).doesNotContainPattern("\\b" + Pattern.quote(name) + "\\b(?!\":)");
        }
    }
}
