package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The jar's commands, as an operator runs them. */
class CommandsIT extends OnHost {
    private Commands jar() {
        return new Commands(host, Jdk.newest());
    }

    private String file(String text) throws IOException {
        return Files.writeString(host.newFolder("rules").resolve("rules.conf"), text)
                .toString();
    }

    @Test
    void helpAndVersion() throws IOException {
        assertThat(jar().start("--help").succeed().out())
                .contains("devices", "doctor", "explain", "ping", "lat", "bw", "stat", "off", "Exit status");
        assertThat(jar().start("bw", "--help").succeed().out()).contains("--size", "--json");
        assertThat(jar().start("--version").succeed().out()).matches("rdma-sock \\d+\\.\\d+\\.\\d+\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            doctr                    | 2 | doctor
            lat -s 0 127.0.0.1       | 2 | -s takes a size
            bw -p 99999              | 2 | -p takes a port
            explain gone.conf        | 2 | gone.conf:0: can't read the rule file
            ping -d none_0 127.0.0.1 | 1 | there is no RDMA device none_0
            ping 127.0.0.1           | 1 | can't reach 127.0.0.1:18515 on TCP
            off 4194305              | 1 | there is no process 4194305
            stat 1                   | 1 | no agent answers in process 1
            """)
    void aMistakeGetsItsCauseAndNoStackTrace(String line, int status, String cause) throws IOException {
        Child child = jar().start(line.split(" ", -1));
        assertThat(child.status()).isEqualTo(status);
        assertThat(child.err()).contains(cause).doesNotContain("Exception", "\tat ");
    }

    @Test
    void devicesSaysWhenThereAreNone() throws IOException {
        boolean none =
                host.shell("ls /sys/class/infiniband 2>/dev/null || true").isBlank();
        Child child = jar().start("devices", "--json");
        assertThat(child.status()).isEqualTo(none ? 1 : 0);
        assertThat(child.out()).contains(none ? "no RDMA device" : "activeMtu");
    }

    @Test
    void doctorChecksTheHooksAndNativeCode() throws IOException {
        Child child = jar().start("doctor");
        child.status();
        assertThat(child.out())
                .containsPattern("ok +jdk ")
                .containsPattern("ok +hooks ")
                .containsPattern("ok +native-code ");
        assertThat(child.err()).isEmpty();
        Child broken = host.start(
                Jdk.CURRENT.java(), "-Djffi.extract.dir=/proc/nowhere", "-jar", Project.AGENT.toString(), "doctor");
        assertThat(broken.status()).isEqualTo(1);
        assertThat(broken.out()).containsPattern("fault +native-code .*\n.*-Djffi.extract.dir=");
    }

    @Test
    void explainNamesTheLineThatDecides() throws IOException {
        String file = file("connect 192.0.2.7 * via=tcp\n\nconnect 192.0.2.0/24 9092 mode=require\n");
        assertThat(jar().start("explain", file, "192.0.2.8:9092")
                        .succeed()
                        .out()
                        .lines())
                .containsExactly(
                        "connecting to 192.0.2.8:9092: line 3, \"connect 192.0.2.0/24 9092 mode=require\": shm on one host, else RDMA, or the connect fails",
                        "accepting at 192.0.2.8:9092: no rule matches, so it stays on TCP");
        JsonObject json = Commands.json(jar().start("explain", "--json", file, "192.0.2.7:9092"));
        assertThat(json.getAsJsonObject("connect").get("line").getAsInt()).isEqualTo(1);
    }

    @Test
    void explainShowsTheOptionsForRdma() throws IOException {
        String file = file("connect * 9092 via=rdma rail=198.51.100.0/25,198.51.100.128/25 tos=104 iwarp-port=9192"
                + " discovery-port=7472\n");
        assertThat(jar().start("explain", file).succeed().out())
                .contains(": RDMA, over the rail 198.51.100.0/25 or 198.51.100.128/25,"
                        + " at the addresses that the server names on UDP port 7472, with TOS 104 (DSCP 26),"
                        + " on iWARP through port 9192");
        JsonObject rule = Commands.list(Commands.json(jar().start("explain", "--json", file)), "rules")
                .get(0);
        assertThat(rule.getAsJsonArray("rails")).hasSize(2);
        assertThat(rule.get("tos").getAsInt()).isEqualTo(104);
        assertThat(rule.get("iwarpPort").getAsInt()).isEqualTo(9192);
        assertThat(rule.get("discoveryPort").getAsInt()).isEqualTo(7472);
    }

    @Test
    void aNameThatDoesNotResolveIsAWarning() throws IOException {
        Child child = host.start(
                Jdk.CURRENT.java(),
                "-Djdk.net.hosts.file=/dev/null",
                "-jar",
                Project.AGENT.toString(),
                "explain",
                file("connect gone.invalid *"));
        assertThat(child.succeed().err()).contains("rules.conf:1: the name \"gone.invalid\" does not resolve");
    }

    @Test
    void aFileCannotSteerTheTerminal() throws IOException {
        Child child = jar().start("explain", file("connect \u001b[2J *"));
        assertThat(child.status()).isEqualTo(2);
        assertThat(child.err()).contains("?[2J").hasLineCount(1);
    }

    @ParameterizedTest
    @CsvSource({"ping,rtt_avg", "lat,t_typical", "bw,average"})
    void aMeasurementNamesItsLinkAndHasTcpBesideIt(String command, String figure) throws IOException {
        Child server = jar().serve(command, "--json");
        Child client = jar().start(command, "127.0.0.1", "-s", "8k", "-n", "500", "--json");
        List<JsonObject> rows = Commands.list(Commands.json(client), "results");
        assertThat(rows).extracting(row -> row.get("link").getAsString()).containsExactly("shm", "tcp");
        assertThat(rows).allMatch(row -> row.get(figure).getAsDouble() > 0);
        assertThat(Commands.json(server).get("rendezvousReceived").getAsLong()).isGreaterThan(490 * 8192);
        assertThat(client.err().lines()).isNotEmpty().allMatch(line -> line.startsWith("rdma-sock: measuring "));
    }

    @Test
    void aMeasurementFailsRatherThanPassTcpOffAsRdma() throws IOException {
        Child server = jar().serve("ping");
        Child client = jar().start("ping", "--via", "rdma", "127.0.0.1");
        assertThat(client.status()).isEqualTo(1);
        assertThat(client.out()).isEmpty();
        assertThat(client.err()).contains("no link to 127.0.0.1:18515", "RDMA device");
        assertThat(server.status()).isEqualTo(1);
    }

    @Test
    void statShowsAStreamThatOffAndOnMove() throws IOException {
        Flow flow = Flow.start(host, AGENT);
        flow.goesOnBySharedMemory(host);
        String pid = "" + flow.pair().server().pid();
        assertThat(jar().start("stat").succeed().out())
                .containsPattern(pid + " .* on .*Steady")
                .contains("" + flow.pair().client().pid())
                .doesNotContain("INTERNAL-ERRORS");
        JsonObject watched = onlyConnection("stat", pid, "--json", "--watch", "-n", "1");
        assertThat(watched.get("link").getAsString()).isEqualTo("shm");
        assertThat(watched.get("rendezvousPerSecond").getAsLong()).isPositive();

        jar().start("off", pid).succeed();
        long before = host.loopbackBytes();
        flow.goesOn();
        assertThat(host.loopbackBytes() - before).isGreaterThan(16 << 20);
        assertThat(jar().start("stat", pid).succeed().out())
                .containsPattern("tcp .* an operator switched the agent off");

        jar().start("on", pid).succeed();
        flow.goesOnBySharedMemory(host);
        assertThat(onlyConnection("stat", pid, "--json").get("moves").getAsInt())
                .isGreaterThan(1);
        flow.endsIntact();
    }

    @Test
    void statListsAJvmWhoseTrafficNoRuleSelects() throws IOException {
        Flow flow = Flow.start(host, Jvm.withAgent(Jdk.CURRENT, "connect * 1\nbind * 1"));
        Child server = flow.pair().server();
        server.awaitThat("was listed", () -> jar().start("stat").succeed().out().contains(server.pid() + " "));
        assertThat(Commands.list(Commands.json(jar().start("stat", "" + server.pid(), "--json")), "connections"))
                .isEmpty();
        flow.endsIntact();
    }

    private JsonObject onlyConnection(String... arguments) throws IOException {
        List<JsonObject> connections = Commands.list(Commands.json(jar().start(arguments)), "connections");
        assertThat(connections).hasSize(1);
        return connections.get(0);
    }
}
