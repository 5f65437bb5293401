package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.Feeds;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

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
    void watchingAWriterLeavesItsSlowReadersBytesOnTheLinks() throws IOException {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);
        Gates gates = new Gates(host);
        Pair pair = Pair.start(host, jvm, Feeds.class, "readers=4", "series", "millis=500", gates.argument());
        Child reader = pair.client();
        reader.value("window");
        Child watch = jar().start("stat", "--watch", "" + pair.server().pid());
        watch.awaitThat("showed rates", () -> watch.out().contains("RTT"));
        // If each look copied the unread bytes to the queues, those would never run empty, and could reach max-queued.
        reader.awaitThat("had full links and empty queues", () -> {
            JsonObject seen = Commands.json(jar().start("stat", "--json", "" + reader.pid()));
            return seen.get("queuedBytes").getAsLong() == 0
                    && Commands.list(seen, "connections").stream()
                                    .filter(each -> each.get("unreadBytes").getAsLong() > 1 << 20)
                                    .count()
                            == 4;
        });
        assertThat(watch.hasEnded()).isFalse();
        gates.open("end");
        assertThat(pair.succeed().client().number("intact")).isPositive();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aLinkThatIsWatchedStillGoesIdle(boolean isShared) throws IOException {
        Jvm jvm = AGENT.flags(
                "-Drdmasock.idle-timeout=4s", "-Drdmasock.shared-links=" + isShared, "-Drdmasock.metrics=metrics.prom");
        Child client = Pair.start(host, jvm, Exchange.class, "linked", new Gates(host).argument())
                .client();
        client.value("warm");
        Child watch = jar().start("stat", "--watch", "" + client.pid());
        watch.awaitThat("saw the link go", () -> watch.out().contains("the connection was idle"));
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
