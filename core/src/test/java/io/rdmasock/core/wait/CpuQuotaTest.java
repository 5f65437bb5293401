package io.rdmasock.core.wait;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.core.stress.StressReactors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CpuQuotaTest {
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    @TempDir
    Path root;

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }

    private void throttle(String group, int times) throws IOException {
        write("sys/fs/cgroup/" + group + "/cpu.stat", "nr_periods 900\nnr_throttled " + times + "\nnr_bursts 0\n");
    }

    private CpuQuota quota() {
        return new CpuQuota(StressReactors.newIdleReactor(), root.toFile());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0::/                      | .
            0::/pods/pod:1/container  | pods/pod:1/container
            0::/pods/pod:1/container  | pods/pod:1
            4:cpu,cpuacct:/docker/one | cpu/docker/one
            4:cpu,cpuacct:/docker/one | cpu
            """)
    void aNewThrottleLeavesNoRoomForAWhile(String membership, String group) throws IOException {
        write("proc/self/cgroup", "5:cpuset:/other\n" + membership + "\n");
        CpuQuota quota = quota();
        throttle(group, 7);
        quota.read(SECOND);
        throttle("cpu/other", 1);
        quota.read(2 * SECOND);
        assertThat(quota.hasRoom(2 * SECOND)).isTrue();

        throttle(group, 8);
        quota.read(3 * SECOND);
        assertThat(quota.hasRoom(4 * SECOND)).isFalse();
        assertThat(quota.hasRoom(10 * SECOND)).isTrue();
    }

    @Test
    void aProcessWithoutGroupsHasRoom() {
        CpuQuota quota = quota();
        quota.read(SECOND);
        quota.read(2 * SECOND);
        assertThat(quota.hasRoom(2 * SECOND)).isTrue();
    }
}
