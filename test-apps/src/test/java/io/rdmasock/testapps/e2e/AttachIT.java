package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.apps.OpenServers;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class AttachIT extends OnHost {
    private static final Jvm REQUIRES = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags("-XX:TieredStopAtLevel=1");

    static List<Jdk> jdks() {
        return Jdk.all();
    }

    private Commands jar() {
        return new Commands(host, Jdk.CURRENT);
    }

    private String file(String rules) throws IOException {
        return Files.writeString(host.newFolder("rules").resolve("rules.conf"), rules)
                .toString();
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void newConnectionsMoveOnEveryApiThatWasInUseAlready(Jdk jdk) throws IOException {
        Gates gates = new Gates(host);
        Child peer = AGENT.start(host, Many.class);
        Child target = Jvm.plain(jdk)
                .flags("-Dvirtual=" + jdk.hasVirtualThreads())
                .start(host, OpenServers.class, gates.argument(), "calls=" + peer.value("port"));
        String[] ports = target.value("ports").split(" ", -1);
        jar().start("attach", "" + target.pid(), file(Jvm.REQUIRED)).succeed();

        List<Child> clients = new ArrayList<>();
        for (String port : ports) {
            clients.add(REQUIRES.start(host, Many.class, "port=" + port, "open=2", "rounds=2000"));
        }
        for (Child client : clients) {
            // An accept that was blocked already returns its connection unseen.
            assertThat(client.succeed().report().count("connections.shm")).isBetween(2L, 3L);
            assertThat(client.report().share("shm")).isGreaterThan(0.4);
        }

        gates.open("call");
        target.value("called");
        assertThat(connectionsOf(target))
                .filteredOn(each -> each.get("remote").getAsString().endsWith(":" + portOf(peer)))
                .hasSize(Api.values().length)
                .allMatch(each -> each.get("eagerSent").getAsLong() > 100_000);
    }

    private static String portOf(Child server) {
        try {
            return server.value("port");
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }

    private List<JsonObject> connectionsOf(Child target) throws IOException {
        return Commands.list(Commands.json(jar().start("stat", "--json", "" + target.pid())), "connections");
    }

    @Test
    void jcmdStartsItAfterAWrongFileAndOlderConnectionsStayOnTcp() throws IOException {
        Flow flow = Flow.start(new Pair.Side(host, PLAIN), new Pair.Side(host, AGENT));
        flow.goesOn();
        Child target = flow.pair().server();
        String jcmd = Jdk.CURRENT.home() + "/bin/jcmd " + target.pid() + " JVMTI.agent_load " + Project.AGENT + " ";
        host.shell(jcmd + file("bind * * via=pigeon"));
        assertThat(target.err()).contains("rules.conf:1: unknown link \"pigeon\"");
        host.shell(jcmd + file(Jvm.EVERYTHING));
        target.awaitThat(
                "had an agent", () -> jar().start("stat", "" + target.pid()).status() == 0);

        long before = host.loopbackBytes();
        flow.goesOn();
        assertThat(host.loopbackBytes() - before).isGreaterThan(16 << 20);
        assertThat(connectionsOf(target)).isEmpty();
        assertFails(1, "has an agent already", "attach", "" + target.pid());
        flow.endsIntact();
    }

    @Test
    void aRefusalNamesItsCause() throws IOException {
        Child noJvm = host.start("sleep", "600");
        assertFails(1, "is not a JVM", "attach", "" + noJvm.pid());
        assertThat(noJvm.hasEnded()).isFalse();
        for (String[] flags : new String[][] {
            {"-XX:+DisableAttachMechanism", "-XX:-DisableAttachMechanism"},
            {"-XX:-EnableDynamicAgentLoading", "-XX:+EnableDynamicAgentLoading"}
        }) {
            Child target = PLAIN.flags(flags[0]).start(host, Many.class);
            target.value("port");
            assertFails(2, "rules.conf:1: ", "attach", "" + target.pid(), file("bind"));
            assertFails(1, flags[1], "attach", "" + target.pid());
        }
    }

    @ParameterizedTest
    @CsvSource({
        "-Xrs,                                         -Xrs",
        "@options,                                     -Xrs",
        "-XX:-UsePerfData -XX:+DisableAttachMechanism, -XX:-DisableAttachMechanism",
        "-XX:-UsePerfData -XX:Flags=flags,             -XX:-DisableAttachMechanism"
    })
    void aJvmThatTheSignalWouldHarmIsRefused(String options, String cause) throws IOException {
        String files = "echo -XX:+ReduceSignalUsage >options; echo +DisableAttachMechanism >flags; exec \"$@\"";
        Child target = PLAIN.under(
                        "env", "--default-signal=QUIT", "JDK_JAVA_OPTIONS=" + options, "sh", "-c", files, "-")
                .start(host, Many.class);
        String port = target.value("port");
        Files.deleteIfExists(attachSocketOf(target));
        assertFails(1, cause, "attach", "" + target.pid());
        assertThat(target.hasEnded()).isFalse();
        assertThat(target.out().lines()).containsExactly("port " + port);
    }

    private static Path attachSocketOf(Child target) throws IOException {
        return Path.of("/tmp/.java_pid" + target.pid());
    }

    @Test
    void aStoppedJvmOrAThreadIsRefusedAndAnOpenAttachSocketNeedsNoSignal() throws IOException {
        Child target = PLAIN.flags("-Xrs").start(host, Many.class);
        target.value("port");
        String thread = host.shell("ls /proc/%d/task | grep -vx %<d | sed -n 1p".formatted(target.pid()));
        assertFails(1, "a thread of process " + target.pid(), "attach", thread.strip());
        target.signal("STOP");
        assertFails(1, "is stopped", "attach", "" + target.pid());
        target.signal("CONT");
        jar().start("attach", "" + target.pid(), file(Jvm.EVERYTHING)).succeed();
        Files.delete(attachSocketOf(target));
    }

    private void assertFails(int status, String cause, String... arguments) throws IOException {
        Child command = jar().start(arguments);
        assertThat(command.status()).as(command.err()).isEqualTo(status);
        assertThat(command.err()).contains(cause).doesNotContain("\tat ");
    }
}
