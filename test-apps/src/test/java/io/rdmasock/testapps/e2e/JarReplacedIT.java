package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.DelayedExchange;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** An upgrade changes the agent's jar under a running JVM. */
class JarReplacedIT extends OnHost {
    /** Far more than the 4 MiB that a shutdown may replay on TCP. */
    private static final long BYTES = 40_000_000;

    enum Change {
        OVERWRITE,
        TRUNCATE,
        DELETE;

        void apply(Path jar) throws IOException {
            switch (this) {
                case OVERWRITE -> Files.write(jar, new byte[(int) Files.size(jar)]);
                case TRUNCATE -> Files.write(jar, new byte[0]);
                case DELETE -> Files.delete(jar);
            }
        }
    }

    static Stream<Arguments> changes() {
        return Jdk.all().stream().flatMap(jdk -> Stream.of(Change.values()).map(change -> Arguments.of(jdk, change)));
    }

    @ParameterizedTest
    @MethodSource("changes")
    void linksCommandsJmxAndTheReportWorkAfterAChangeAtTheStartOfMain(Jdk jdk, Change change) throws IOException {
        PatchedAgent agent = PatchedAgent.copy(host);
        Gates gates = new Gates(host).open("warm", "played");
        Child client =
                startClient(agent.jvm(jdk, Jvm.EVERYTHING), gates, "bean=io.rdmasock:type=Agent", "attribute=ShmSent");
        change.apply(agent.jar());
        gates.open("started");
        client.value("exchanged");
        JsonObject stat = Commands.json(new Commands(host, jdk).start("stat", "" + client.pid(), "--json"));
        gates.open("exchanged");

        assertThat(client.succeed().report().count("bytes.shm.sent"))
                .isGreaterThan(BYTES * 3 / 4)
                .isEqualTo(stat.get("shmSent").getAsLong())
                .isEqualTo(client.number("attribute"));
        assertQuiet(client);
    }

    @Test
    void underASecurityManagerWhereTheJarIsOnTheBootClassPath() throws IOException {
        PatchedAgent agent = PatchedAgent.copy(host);
        Path policy = Files.writeString(
                host.newFolder("policy").resolve("policy"),
                "grant codeBase \"%s\" { permission java.security.AllPermission; };"
                        .formatted(Project.locationOf(Exchange.class).toUri()));
        Gates gates = new Gates(host).open("warm", "played", "exchanged");
        Child client = startClient(
                agent.jvm(Jdk.CURRENT, Jvm.EVERYTHING)
                        .flags("-Djava.security.manager", "-Djava.security.policy=" + policy),
                gates);
        Change.TRUNCATE.apply(agent.jar());
        gates.open("started");

        assertThat(client.succeed().report().count("bytes.shm.sent")).isGreaterThan(BYTES * 3 / 4);
    }

    @ParameterizedTest
    @MethodSource("io.rdmasock.testapps.harness.Jdk#all")
    void theCopyOfTheJarDoesNotCountAgainstTheLimitOfDirectMemory(Jdk jdk) throws IOException {
        Child doctor = host.start(jdk.java(), "-XX:MaxDirectMemorySize=1m", "-jar", Project.AGENT.toString(), "doctor");
        doctor.status();

        assertThat(doctor.out()).containsPattern("ok +hooks ").containsPattern("ok +native-code ");
    }

    /** Returns once the client's main method is waiting at its first gate. */
    private Child startClient(Jvm jvm, Gates gates, String... more) throws IOException {
        Child server = AGENT.start(host, Exchange.class, "bytes=" + BYTES);
        Stream<String> common = Stream.of("port=" + server.value("port"), "linked", "bytes=" + BYTES, gates.argument());
        Child client = jvm.start(
                host,
                DelayedExchange.class,
                Stream.concat(common, Stream.of(more)).toArray(String[]::new));
        client.value("started");
        return client;
    }
}
