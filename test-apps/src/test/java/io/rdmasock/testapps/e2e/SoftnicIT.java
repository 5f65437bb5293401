package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.DeviceHost;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Tests the software RDMA device itself. */
class SoftnicIT extends OnDevice {
    @Test
    void theAgentExchangesBytesBySendAndRdmaWrite() throws IOException {
        long bytes = 128 << 20;
        host.set("late_us=50");
        Pair pair = start(REQUIRING, REQUIRING, Exchange.class, "bytes=" + bytes, "warmMillis=0")
                .succeed();

        for (Child end : pair.both()) {
            assertThat(end.number("intact")).isEqualTo(bytes);
            assertThat(host.counts(end).sendBytes()).isPositive();
            assertThat(host.counts(end).writeBytes()).isGreaterThan(bytes / 2);
        }
        assertThat(host.verbsShare()).isGreaterThan(0.9);
    }

    static Stream<Arguments> casesOfTheSelfTest() throws IOException {
        try (DeviceHost lister = new DeviceHost()) {
            return lister.shell("softnic-selftest").lines().map(line -> Arguments.of((Object[]) line.split(" ", -1)));
        }
    }

    @ParameterizedTest
    @MethodSource("casesOfTheSelfTest")
    void closingTheHostThrowsForEachMistakeAndForNothingElse(String name, String mistake) {
        Throwable thrown = catchThrowable(() -> {
            try (DeviceHost own = new DeviceHost()) {
                own.shell("softnic-selftest " + name);
            }
        });
        if (mistake.equals("none")) {
            assertThat(thrown).isNull();
        } else {
            assertThat(thrown).hasMessage("the software RDMA device caught mistakes: [%s=1]", mistake);
        }
    }

    @Test
    void aWrongSettingIsNamed() {
        assertThatThrownBy(() -> host.set("late=1")).hasMessageContaining("there is no setting \"late\"");
        assertThatThrownBy(() -> host.set("cut=yes")).hasMessageContaining("cut needs a number, not \"yes\"");
        assertThatThrownBy(() -> host.cut(2)).hasMessageContaining("there is no device soft2");
    }

    @ParameterizedTest
    @CsvSource({
        "ib_send_lat -F -R -s 64 -n 100,             '',  send_bytes,  6400",
        "ib_write_bw -F -d soft1 -s 65536 -n 100,    '',  write_bytes, 6553600",
        "ib_read_lat -F -R -s 64 -n 100,             '',  read_bytes,  6400",
        "rstream -S 4096 -C 1 -I 100,                -s,  write_bytes, 409600"
    })
    void perftestAndRsocketsRunOnIt(String command, String serverOption, String count, long bytes) throws IOException {
        Child server = host.start(command.split(" ", -1));
        server.awaitThat("listened", () -> !host.shell("ss -Hltx").isEmpty());
        host.shell(command + " " + serverOption + " " + host.address(1));
        server.succeed();

        assertThat(host.counts(1).count(count)).isGreaterThanOrEqualTo(bytes);
        assertThat(host.counts(0).bytes()).isZero();
    }

    @Test
    void itsSourcesAreFormatted() throws IOException {
        host.start("make", "-C", Project.ROOT.resolve("test-apps/softnic").toString(), "check-format")
                .succeed();
    }
}
