package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Pattern;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;

/** What an operator can see of a running agent. */
class MonitoringIT extends OnHost {
    private Commands jar() {
        return new Commands(host, Jdk.CURRENT);
    }

    private JsonObject stat(Child end) throws IOException {
        return Commands.json(jar().start("stat", "--json", "" + end.pid()));
    }

    private static long ofConnection(JsonObject stat, String field) {
        return Commands.list(stat, "connections").get(0).get(field).getAsLong();
    }

    @Test
    void statShowsWhatHoldsAConnectionUp() throws IOException {
        Flow flow = Flow.start(host, AGENT);
        flow.goesOnBySharedMemory(host);
        Child client = flow.pair().client();
        JsonObject flowing = stat(client);
        assertThat(ofConnection(flowing, "roundTripMicros")).isPositive();
        assertThat(flowing.get("spinMicros").getAsLong()).isPositive();

        flow.pair().server().signal("STOP");
        client.awaitThat("filled the link", () -> ofConnection(stat(client), "queuedBytes") > 3 << 20);
        // The stream stays full for a second before it moves back, and each stat waits 300 ms for the round trip.
        client.awaitThat("was blocked", () -> ofConnection(stat(client), "blockedMicros") > ofConnection(flowing, "blockedMicros") + 900_000);
        JsonObject after = stat(client);
        assertThat(ofConnection(after, "queuedBytes")).isGreaterThan(3 << 20);
        assertThat(ofConnection(after, "roundTripMicros")).isGreaterThan(300_000);
        assertThat(jar().start("stat", "" + client.pid()).succeed().out())
                .containsPattern("QUEUED +UNREAD +BLOCKED +RTT");
        flow.pair().server().signal("CONT");
        flow.endsIntact();
    }

    @Test
    void promtoolTakesTheMetricsAndTheManualsAlertRules() throws IOException {
        Path folder = host.newFolder("metrics");
        Flow flow = Flow.start(host, AGENT.flags("-Drdmasock.metrics=" + folder + "/rdma-sock-%p.prom"));
        flow.goesOnBySharedMemory(host);
        Child server = flow.pair().server();
        Path file = folder.resolve("rdma-sock-" + server.pid() + ".prom");
        Pattern sent = Pattern.compile("rdmasock_sent_bytes_total\\{pid=\"" + server.pid() + "\",link=\"shm\"} [1-9]");
        server.awaitThat(
                "wrote its metrics",
                () -> Files.exists(file) && sent.matcher(Files.readString(file)).find());

        Child ofBoth = jar().start("stat", "--prometheus").succeed();
        assertThat(ofBoth.out())
                .containsPattern(sent)
                .contains("rdmasock_open_connections{pid=\""
                        + flow.pair().client().pid() + "\",link=\"shm\"} 1\n")
                .contains("rdmasock_memory_limit_bytes{pid=\"" + server.pid() + "\",use=\"queued\"} 67108864\n");
        assertThat(withoutValues(Files.readString(file)))
                .isEqualTo(withoutValues(jar().start("stat", "--prometheus", "" + server.pid())
                        .succeed()
                        .out()));
        host.shell("promtool check metrics <'" + file + "'; promtool check metrics <'" + ofBoth.folder() + "/out'");

        Path alerts = Project.ROOT.resolve("docs/examples/alerts.yml");
        host.shell("promtool check rules '" + alerts + "'");
        assertThat(Pattern.compile("rdmasock_\\w+")
                        .matcher(Files.readString(alerts))
                        .results())
                .isNotEmpty()
                .allSatisfy(name -> assertThat(ofBoth.out()).contains("# TYPE " + name.group() + " "));
        flow.endsIntact();
        assertThat(folder).isEmptyDirectory();
    }

    private static String withoutValues(String metrics) {
        return metrics.replaceAll("(?m)} \\S+$", "}");
    }

    @Test
    void movesStartNoFlightRecorderAndAQuietLogHasNoLine() throws IOException {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED + "set log-level warning")
                .flags("-Xlog:class+load:file=classes");
        Child client = Pair.start(host, jvm, Many.class).succeed().client();
        assertThat(client.report().count("connections.shm")).isEqualTo(2);
        assertThat(Files.readString(client.folder().resolve("classes")))
                .contains("JfrEvents")
                .doesNotContain("jdk.jfr.internal.MetadataRepository", "jdk.jfr.internal.PlatformRecorder ");
        assertThat(client.err()).isEmpty();
    }
}
