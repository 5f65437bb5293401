package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Wire;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The commands, with the kernel's own sysfs and two hosts. */
@Tag("full")
class LabCommandsIT extends InLab {
    private static SelftestRun selftest(String... options) throws IOException {
        return SelftestRun.start(
                new Commands(lab.first, Jdk.CURRENT), new Commands(lab.second, Jdk.CURRENT), "guest1", options);
    }

    @Test
    void devicesAgreesWithIbvDevinfoAndDoctorFindsNoFault() throws IOException {
        VerbsCommandsIT.describe(fabric, "rxe0");
    }

    @Test
    void everyStepOfSelftestPassesBetweenTwoHosts() throws IOException {
        Wire before = lab.second.wire(0);
        SelftestRun run = selftest("--rail", "192.0.2.0/24", "--tos", "104");
        long checked = run.passesOver("rdma");
        VerbsSelftestIT.assertDescribes(run, "rxe0:1");
        assertThat(run.client().out())
                .containsPattern("PASS +zero-copy .* with a copy, and .*; better here: set zero-copy ");
        Wire sent = lab.second.wire(0).since(before);
        assertThat(sent.sends() + sent.writes()).isGreaterThan(checked);
        for (String end : List.of("client", "server")) {
            JsonObject port =
                    Commands.list(run.report().getAsJsonObject(end), "ports").get(0);
            assertThat(port.get("driver").getAsString()).isEqualTo("rxe");
        }
        run.reportNamesNobody("guest1", "guest2");
    }

    @Test
    void withASmallerMtuAtTheServerSelftestNamesBoth() throws IOException {
        lab.first.shell("ip link set eth0 mtu 1500");
        try {
            SelftestRun run = selftest();
            run.failsAt(
                    "mtu",
                    "the MTUs differ",
                    "4096 on rxe0:1 (interface 9000) at the client",
                    "1024 on rxe0:1 (interface 1500) at the server");
            run.failsAt("link", "the server's RDMA port has a smaller MTU than the client's");
            run.reportNamesNobody("guest1", "guest2", "root");
        } finally {
            lab.first.shell("ip link set eth0 mtu 9000");
        }
    }
}
