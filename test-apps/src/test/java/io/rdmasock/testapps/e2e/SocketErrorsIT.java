package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.SocketErrors;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An error that the kernel leaves on a socket reaches the application as it does on TCP. */
class SocketErrorsIT extends OnHost {
    private static final String DESTROY = "ss -K -t dport = :%s";
    private static final String DROP =
            "nft 'add table ip cut; add chain ip cut in { type filter hook input priority 0; };"
                    + " add rule ip cut in tcp dport %s drop'";

    static List<Jdk> jdks() {
        return Jdk.all();
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void aDestroyedSocketFailsAsOnTcp(Jdk jdk) throws IOException {
        assertSameAsOnTcp(jdk, DESTROY, "destroyed", "Software caused connection abort");
    }

    @Test
    void aKeepAliveTimeOutFailsAsOnTcp() throws IOException {
        assertSameAsOnTcp(Jdk.CURRENT, DROP, "keepAlive", "Connection timed out");
    }

    private void assertSameAsOnTcp(Jdk jdk, String command, String argument, String message) throws IOException {
        assertThat(host.isIsolated()).as("the test breaks sockets").isTrue();
        List<String> onTcp = outcomes(run(Jvm.plain(jdk), command, argument));
        assertThat(onTcp).isNotEmpty().allMatch(line -> line.contains(message));
        Child linked = run(Jvm.withAgent(jdk, Jvm.REQUIRED), command, argument);
        assertThat(outcomes(linked)).containsExactlyElementsOf(onTcp);
        assertThat(linked.report().count("connections.tcp")).isZero();
        assertThat(linked.report().bytes("shm")).isPositive();
    }

    private Child run(Jvm jvm, String command, String argument) throws IOException {
        Gates gates = new Gates(host);
        Child child = jvm.start(host, SocketErrors.class, gates.argument(), argument);
        child.value("broken");
        host.shell(command.formatted(child.value("port")));
        gates.open("broken");
        return child.succeed();
    }

    private static List<String> outcomes(Child child) throws IOException {
        return child.out().lines().filter(line -> line.startsWith("saw ")).toList();
    }
}
