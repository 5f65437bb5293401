package io.rdmasock.agent.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.config.Config;
import io.rdmasock.core.config.ConfigException;
import io.rdmasock.core.link.verbs.PortMtu;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The doctor's findings on hosts that are made of files. */
class HostChecksTest {
    @TempDir
    Path root;

    private PortMtu mtu = new PortMtu(4096, 4096);

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text + "\n");
    }

    private void addDevice(String name) throws IOException {
        String device = "sys/class/infiniband/" + name;
        write(device + "/ports/1/state", "4: ACTIVE");
        write(device + "/ports/1/rate", "100 Gb/sec (4X EDR)");
        write(device + "/device/current_link_speed", "8.0 GT/s PCIe");
        write(device + "/device/current_link_width", "16");
    }

    @BeforeEach
    void aHealthyHost() throws IOException {
        addDevice("mlx5_0");
        write("sys/class/infiniband_verbs/uverbs0/ibdev", "mlx5_0");
        write("dev/infiniband/rdma_cm", "");
        write("dev/infiniband/uverbs0", "");
    }

    private List<String> complaints(String rules) throws ConfigException {
        return HostChecks.of(
                        new HostInfo(root, netdev -> List.of()),
                        Config.of(rules).rules().all(),
                        port -> mtu)
                .stream()
                .filter(finding ->
                        finding.level() != Finding.Level.OK && !finding.remedy().isEmpty())
                .map(finding -> finding.level() + " " + finding.text().replace(root.toString(), ""))
                .toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            sys/class/infiniband/mlx5_0/ports/1/state             | 1: DOWN                         | FAULT mlx5_0:1 is DOWN
            sys/class/infiniband/mlx5_0/device/current_link_width | 8                               | WARNING mlx5_0:1 runs at 100 Gb/s, and its PCIe slot at 63
            sys/devices/system/cpu/cpu0/cpufreq/scaling_governor  | powersave                       | WARNING the CPU governor is powersave
            sys/class/infiniband_verbs/uverbs1/ibdev              | mlx5_1                          | FAULT /dev/infiniband/uverbs1 is missing
            proc/self/limits                                      | Max locked memory 65536 65536   | FAULT the locked-memory limit is 64.0 KiB
            proc/self/limits                                      | Max locked memory 8388608 0     | WARNING the locked-memory limit is 8.0 MiB
            proc/self/limits                                      | Max open files 1024 1024        | WARNING the limit is 1024 open files
            """)
    void oneFlawGivesOneFinding(String file, String text, String finding) throws IOException, ConfigException {
        assertThat(complaints("")).isEmpty();
        write(file, text);
        assertThat(complaints("")).containsExactly(finding);
    }

    @Test
    void aReducedMtu() throws ConfigException {
        mtu = new PortMtu(1024, 4096);
        assertThat(complaints("")).containsExactly("WARNING mlx5_0:1 has an MTU of 1024 of a possible 4096");
    }

    @Test
    void severalDevicesWantARuleThatNamesOneOfThem() throws IOException, ConfigException {
        addDevice("mlx5_1");
        assertThat(complaints("bind * *")).containsExactly("WARNING mlx5_0, mlx5_1");
        assertThat(complaints("bind * * device=mlx5_1")).isEmpty();
        assertThat(complaints("bind * * device=mlx5_1:2"))
                .containsExactly("FAULT a rule names mlx5_1:2, which is not here");
    }

    @Test
    void aMeasurementWarnsOfUnequalEndsAndOfResultsAboveTheLineRate() {
        Conditions here = new Conditions("performance", "mlx5_0:1", 4096, 100);
        assertThat(here.differencesFrom(here)).isEmpty();
        assertThat(here.differencesFrom(new Conditions("powersave", "mlx5_0:1", 1024, 100)))
                .hasSize(2);
        assertThat(here.lineRateWarnings(12e9)).isEmpty();
        assertThat(here.lineRateWarnings(13e9))
                .singleElement()
                .asString()
                .contains("104.0 Gb/s is more than the line rate");
    }
}
