package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.LateAccept;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A slow name server must never block the reactor, which serves every link of the process. */
class NameLookupIT extends OnHost {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "bind other.test * via=tcp\nbind this.test *",
                "rdma accept * * other.test this.test",
                "rdma accept this.test * other.test\nbind * *"
            })
    void theListeningThreadLooksUpTheNamesOfBindRules(String rules) throws IOException {
        Path hosts = Files.writeString(
                host.newFolder("names").resolve("hosts"), "127.0.0.1 this.test\n127.0.0.9 other.test\n");
        Gates gates = new Gates(host);
        Child server = Jvm.withAgent(Jdk.CURRENT, "bind another-port.test 1\nconnect outgoing.test *\n" + rules)
                .flags("-Djdk.net.hosts.file=" + hosts)
                .start(host, LateAccept.class, "host=0.0.0.0", gates.argument());
        Child client =
                Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).start(host, LateAccept.class, "port=" + server.value("port"));
        // A required connect returns only when the server's agent has answered the offer.
        client.value("connected");
        gates.open("accept");

        assertThat(client.succeed().report().bytes("shm")).isPositive();
        assertThat(server.succeed().out().lines().filter(line -> line.matches("lookup \\S+\\.test .*")))
                .containsExactlyInAnyOrder("lookup this.test main", "lookup other.test main");
    }
}
