package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Guest;
import io.rdmasock.testapps.harness.Jdk;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class VerbsSelftestIT extends InLab {
    private static SelftestRun start(String... options) throws IOException {
        return SelftestRun.start(
                new Commands(lab.first, Jdk.CURRENT), new Commands(lab.second, Jdk.CURRENT), "guest1", options);
    }

    @Test
    void everyStepPassesBetweenTwoHosts() throws IOException {
        Guest.Wire before = lab.second.wire();
        SelftestRun run = start("--rail", "192.0.2.0/24", "--tos", "104");
        long checked = run.passesOver("rdma");
        Guest.Wire sent = lab.second.wire().since(before);
        assertThat(sent.sends() + sent.writes()).isGreaterThan(checked);
        assertThat(run.client().out())
                .containsPattern("PASS +mtu +4096 on rxe0:1")
                .containsPattern("PASS +zero-copy .* with a copy, and .*; better here: set zero-copy ")
                .containsPattern("PASS +perftest .* with ib_send_lat, and .* with ib_write_bw");
        for (String end : List.of("client", "server")) {
            JsonObject port =
                    Commands.list(run.report().getAsJsonObject(end), "ports").get(0);
            assertThat(port.get("device").getAsString()).isEqualTo("rxe0:1");
            assertThat(port.get("driver").getAsString()).isEqualTo("rxe");
            assertThat(port.keySet()).contains("firmware");
        }
        assertThat(run.reportText()).contains("rail=[address]/24 tos=104");
        run.reportNamesNobody("guest1", "guest2", "root");
    }

    @Test
    void withRoceCutItPointsAtTheUdpPort() throws IOException {
        lab.second.cutRoce();
        try {
            SelftestRun run = start();
            run.failsAt("link", "the offer went unanswered", "RoCE packets are lost", "UDP port 4791 may be blocked");
            run.reportNamesNobody("guest1", "guest2", "root");
        } finally {
            lab.second.mendRoce();
        }
    }

    @Test
    void withASmallerMtuAtTheServerItNamesBoth() throws IOException {
        lab.first.shell("ip link set eth0 mtu 1500");
        try {
            SelftestRun run = start();
            run.failsAt(
                    "mtu",
                    "the MTUs differ",
                    "4096 on rxe0:1 (interface 9000) at the client",
                    "1024 on rxe0:1 (interface 1500) at the server");
            run.failsAt("link", "the server's RDMA port has a smaller MTU than the client's");
        } finally {
            lab.first.shell("ip link set eth0 mtu 9000");
        }
    }
}
