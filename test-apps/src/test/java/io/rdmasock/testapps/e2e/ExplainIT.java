package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@code explain} says of rules that depend on more than an endpoint, and of libsdp's default. */
class ExplainIT extends OnHost {
    private static final String CONDITIONAL = """
            rdma accept 127.0.0.0/24 9092 127.0.0.2
            use tcp  server Kafka *:9092
            use both server Other *:9093
            use both server *     *:*
            use both server Late  *:9092
            use both client *     *:*
            """;

    private Child explain(String rules, String arguments) throws IOException {
        Path file = Files.writeString(host.newFolder("rules").resolve("rules.conf"), rules);
        return new Commands(host, Jdk.CURRENT)
                .start(("explain\0" + file + "\0" + arguments.replace(' ', '\0')).split("\0+", 0))
                .succeed();
    }

    private List<String> accepting(String rules, String arguments) throws IOException {
        return explain(rules, arguments)
                .out()
                .lines()
                .dropWhile(line -> !line.startsWith("accepting"))
                .toList();
    }

    @Test
    void rulesThatDependOnTheClientOrTheProgramAreNamedWithTheMissingOption() throws IOException {
        assertThat(accepting(CONDITIONAL, "127.0.0.1:9092"))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .isEqualTo("accepting at 127.0.0.1:9092: the first of these that applies"),
                        line -> assertThat(line).contains("--from", "line 1,"),
                        line -> assertThat(line).contains("--program", "line 2,"),
                        line -> assertThat(line).startsWith("  otherwise: line 4,"));
        JsonObject json = Commands.json(explain(CONDITIONAL, "127.0.0.1:9092 --json"));
        assertThat(Commands.list(json, "bindConditional"))
                .extracting(rule -> rule.get("line") + " " + rule.get("dependsOn"))
                .containsExactly("1 [\"client\"]", "2 [\"program\"]");
        assertThat(json.getAsJsonObject("bind").get("line").getAsInt()).isEqualTo(4);
    }

    @Test
    void theOptionsSettleTheQuestion() throws IOException {
        assertThat(accepting(CONDITIONAL, "127.0.0.1:9092 --from 127.0.0.2"))
                .singleElement()
                .asString()
                .contains(": line 1,");
        assertThat(accepting(CONDITIONAL, "127.0.0.1:9092 --from 127.0.0.3 --program kafka.Kafka"))
                .singleElement()
                .asString()
                .contains(": line 2,");
    }

    @Test
    void aWildcardListenerDependsOnTheAddressThatAClientUses() throws IOException {
        assertThat(accepting("bind 127.0.0.0/24 9092", "0.0.0.0:9092"))
                .anyMatch(line -> line.contains("at the addresses that it names") && line.contains("line 1,"))
                .endsWith("  otherwise: TCP");
    }

    @Test
    void theListOfRulesHasThoseOfOtherPrograms() throws IOException {
        assertThat(explain(CONDITIONAL, "").out())
                .contains("has 6 rules")
                .containsPattern("--program.*line 3,")
                .doesNotContain("libsdp");
    }

    @Test
    void libsdpsDefaultIsNamedWithTheLineToAdd() throws IOException {
        String rules = "use tcp client * *:22\nuse both server * *:9092\n";
        assertThat(explain(rules, "127.0.0.1:9092").out())
                .contains("libsdp takes what matches no line as \"both\"", "add \"use both client * *:*\" at the end");
        assertThat(explain(rules, "").out()).contains("\"use both client * *:*\" and \"use both server * *:*\"");
    }
}
