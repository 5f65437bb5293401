package io.rdmasock.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.common.Reason;
import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.config.Setting;
import io.rdmasock.core.config.Settings;
import io.rdmasock.core.control.AgentStatus;
import io.rdmasock.core.engine.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's tables, against the code. */
class DocsTest {
    private static String page(String name) throws IOException {
        return Files.readString(Path.of("../docs", name + ".md"));
    }

    /** The rows of the table under a heading, by their first cell without its quotes. */
    private static Map<String, List<String>> table(String page, String heading) throws IOException {
        Map<String, List<String>> rows = new LinkedHashMap<>();
        String section = page(page).split("(?m)^#+ " + heading + "\n", 2)[1].split("(?m)^#", 2)[0];
        section.lines().filter(line -> line.startsWith("| `")).forEach(line -> {
            List<String> cells = List.of(line.substring(2).replace("`", "").split(" \\| ?", -1));
            rows.put(cells.get(0), cells);
        });
        return rows;
    }

    @Test
    void everySettingIsListedWithItsDefault() throws IOException {
        Map<String, List<String>> rows = table("configuration", "Settings");
        assertThat(rows.keySet())
                .containsExactlyElementsOf(
                        Stream.of(Setting.values()).map(Setting::word).toList());
        for (Setting setting : Setting.values()) {
            String preset = new Settings().text(setting);
            if (preset != null) {
                assertThat(rows.get(setting.word()).get(1)).isEqualTo(preset);
            }
        }
    }

    @Test
    void everyReasonIsListedWithItsNumberOnTheWire() throws IOException {
        assertThat(table("operating", "Why a connection is on TCP").values().stream()
                        .map(row -> row.get(0) + " " + row.get(1)))
                .containsExactlyElementsOf(Stream.of(Reason.values())
                        .map(reason -> reason.code() + " " + reason.number())
                        .toList());
    }

    @Test
    void everyExampleOfARuleFileLoads() throws IOException, ConfigException {
        List<String> examples = Pattern.compile("(?s)```conf\n(.*?)```")
                .matcher(page("configuration") + page("operating") + page("fabrics") + page("../README"))
                .results()
                .map(found -> found.group(1))
                .toList();
        assertThat(examples).hasSizeGreaterThan(3);
        for (String example : examples) {
            assertThat(Config.of(example).rules().all()).isNotEmpty();
        }
    }

    @Test
    void theKubernetesExampleNamesTheDiscoveryPortOfItsRules() throws IOException, ConfigException {
        String manifest = Files.readString(Path.of("../docs/examples/kubernetes.yaml"));
        String rules = manifest.split("rules.conf: \\|\n", 2)[1].split("---", 2)[0];

        assertThat(Config.of(rules).rules().all())
                .hasSize(2)
                .allMatch(rule -> manifest.contains(rule.policy().rdma().discoveryPort() + ", protocol: UDP"));
    }

    @Test
    void everyFieldOfTheTotalsIsListed() throws IOException, ConfigException {
        Config config = Config.of("");
        String commands = page("commands");
        for (String field : new AgentStatus(new Engine(config.rules(), config.settings()), "", "")
                .summary()
                .keySet()) {
            assertThat(commands).contains("`" + field + "`");
        }
    }
}
