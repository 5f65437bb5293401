package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Jdk;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class VerbsSelftestIT extends OnDevice {
    private SelftestRun start(String... options) throws IOException {
        Commands jar = new Commands(host, Jdk.CURRENT, List.of("prlimit", "--memlock=" + (8 << 20)));
        return SelftestRun.start(jar, jar, host.address(), options);
    }

    /** A user namespace can't have a higher limit, so only {@link LabCommandsIT} sees every step pass. */
    @Test
    void with8MibOfLockedMemoryOnlyTheStepWithManyConnectionsFails() throws IOException {
        SelftestRun run = start("--via", "rdma", "--rail", "198.18.0.0/24", "--tos", "104");
        run.failsAt("connections", "the memlock limit is 8192 KiB");
        assertThat(run.client().out().lines().filter(line -> line.startsWith("FAIL")))
                .hasSize(1);
        long checked = 0;
        for (String name : SelftestRun.STREAM_STEPS) {
            checked += name.equals("connections") ? 0 : run.checkedBytes(name, "rdma");
        }
        assertThat(host.counts(run.client()).bytes()).isGreaterThan(checked);
        assertDescribes(run, "soft0:1");
    }

    /** For a run with a rail and a TOS of 104. */
    static void assertDescribes(SelftestRun run, String port) throws IOException {
        assertThat(run.client().out())
                .containsPattern("PASS +mtu +4096 on " + port)
                .containsPattern("PASS +perftest .* with ib_send_lat, and .* with ib_write_bw");
        for (String end : List.of("client", "server")) {
            JsonObject first =
                    Commands.list(run.report().getAsJsonObject(end), "ports").get(0);
            assertThat(first.get("device").getAsString()).isEqualTo(port);
            assertThat(first.keySet()).contains("driver", "firmware");
        }
        assertThat(run.reportText()).contains("rail=[address]/24 tos=104");
        run.reportNamesNobody("root");
    }

    @Test
    void withRoceCutItPointsAtTheUdpPort() throws IOException {
        host.cut();
        SelftestRun run = start("--via", "rdma");
        run.failsAt("link", "the offer went unanswered", "RoCE packets are lost", "UDP port 4791 may be blocked");
        run.reportNamesNobody("root");
    }
}
