package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command selftest, on shm. */
class SelftestIT extends OnHost {
    private Commands jar() {
        return new Commands(host, Jdk.newest());
    }

    @Test
    void everyStepPassesOnSharedMemory() throws IOException {
        SelftestRun run = SelftestRun.start(new Commands(host, Jdk.CURRENT), jar(), "127.0.0.1");
        assertThat(run.passesOver("shm")).isGreaterThan(5 * (5 << 20));
        assertThat(run.step("virtual-threads").get("verdict").getAsString())
                .isEqualTo(Jdk.newest().hasVirtualThreads() ? "pass" : "skip");
        assertThat(run.step("perftest").get("verdict").getAsString()).isEqualTo("skip");
        JsonObject report = run.report();
        assertThat(report.getAsJsonObject("client").get("jdk").getAsString())
                .startsWith("" + Jdk.newest().feature());
        assertThat(report.getAsJsonObject("server").get("jdk").getAsString()).startsWith("" + Jdk.CURRENT.feature());
        assertThat(report.getAsJsonObject("server").get("kernel").getAsString())
                .startsWith(host.shell("uname -r | cut -d. -f1,2").strip());
        assertThat(run.reportText()).contains("it loads from [path]");
        run.reportNamesNobody(host.shell("uname -n").strip());
    }

    @Test
    void withoutALinkBothEndsFailAndTheReportHasTheReason() throws IOException {
        SelftestRun run = SelftestRun.start(jar(), jar(), "localhost", "--via", "rdma");
        run.failsAt("link", "no link to", "RDMA device");
        assertThat(run.client().out()).contains("127.0.0.1:18515");
        run.reportNamesNobody("localhost");
    }

    @Test
    void aStepFailsIfItsBytesGoByTcp() throws IOException {
        Child server = jar().serve("selftest");
        Child client = jar().start("selftest", "127.0.0.1", "--step-time", "1m");
        client.awaitThat("had a link", () -> client.out().contains("PASS  link"));
        server.awaitThat(
                "carried a stream",
                () ->
                        Commands.list(Commands.json(jar().start("stat", "" + server.pid(), "--json")), "connections")
                                .stream()
                                .anyMatch(each -> each.get("eagerReceived").getAsLong() > 100_000));
        jar().start("off", "" + server.pid()).succeed();
        server.awaitThat("showed the verdict", () -> server.out().contains(" socket "));
        assertThat(server.out()).containsPattern("FAIL +socket .*the bytes went by TCP: an operator switched");
        server.kill();
        assertThat(client.status()).isEqualTo(1);
        assertThat(new SelftestRun(server, client).step("server").get("text").getAsString())
                .contains("the server has gone");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            selftest --step-time 2h                       | --step-time takes a time
            selftest --report out.json                    | the client writes the report
            selftest 127.0.0.1 --report /nowhere/out.json | can't write the report to /nowhere/out.json
            selftest --tos 256                            | rdma-sock: tos takes a number from 0 to 255
            ping --rail nonsense                          | is not a rail
            lat --iwarp-port 1#2                          | --iwarp-port takes one word
            """)
    void aMistakeShowsBeforeAnyWaitForThePeer(String line, String cause) throws IOException {
        Child child = jar().start(line.split(" ", -1));
        assertThat(child.status()).isEqualTo(2);
        assertThat(child.err()).contains(cause).hasLineCount(1);
    }

    @Test
    void anotherCommandAtTheOtherEndIsNamed() throws IOException {
        Child server = jar().serve("selftest");
        Child client = jar().start("ping", "127.0.0.1");
        assertThat(List.of(server.status(), client.status())).containsOnly(1);
        assertThat(server.err()).contains("the other end is not selftest of this release");
    }
}
