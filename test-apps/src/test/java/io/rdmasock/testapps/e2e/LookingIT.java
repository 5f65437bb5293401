package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Looking at an agent changes nothing, and reaches no other. */
class LookingIT extends OnHost {
    private Commands jar() {
        return new Commands(host, Jdk.CURRENT);
    }

    private Child answering(Jvm jvm) throws IOException {
        Child child = jvm.start(host, Many.class);
        String sockets = "/proc/" + child.pid() + "/net/unix";
        String name = "rdma-sock/control/" + child.pid() + "-";
        child.awaitThat(
                "took commands", () -> Files.readString(Path.of(sockets)).contains(name));
        return child;
    }

    @Test
    void aCommandWithAProcessIdConnectsToNoOtherAgent() throws IOException {
        Child bystander = answering(AGENT);
        Child target = answering(AGENT);
        for (String command : List.of("stat", "stat --prometheus", "off", "reload", "attach")) {
            String connects = host.shell(
                    "strace -f --seccomp-bpf -e trace=connect '%s' -XX:TieredStopAtLevel=1 -jar '%s' %s %d 2>&1 || true"
                            .formatted(Jdk.CURRENT.java(), Project.AGENT, command, target.pid()));
            assertThat(connects)
                    .contains("rdma-sock/control/" + target.pid() + "-")
                    .doesNotContain("rdma-sock/control/" + bystander.pid() + "-");
        }
    }

    @Test
    void anAgentOfAnotherReleaseIsNamedAndGivesNoRows() throws IOException {
        Child other = answering(PatchedAgent.copy(host)
                .replaceText("Request", "DETAILS", "OTHER")
                .jvm(Jdk.CURRENT, Jvm.EVERYTHING));
        Child stat = jar().start("stat", "" + other.pid());
        assertThat(stat.status()).isEqualTo(1);
        assertThat(stat.err()).containsPattern("its agent, version \\S+, does not know this command");
        assertThat(stat.out()).isEmpty();
        List<JsonObject> agents = Commands.list(Commands.json(jar().start("stat", "--json")), "agents");
        assertThat(agents).map(agent -> agent.get("pid").getAsLong()).contains(other.pid());
    }
}
