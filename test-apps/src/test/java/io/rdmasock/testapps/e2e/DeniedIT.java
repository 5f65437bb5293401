package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.DenyingHost;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An agent that is denied a thread, a file or native code gives up once, in one line, which stat repeats. */
class DeniedIT extends OnDevice {
    private static final String NAME = "rdma-sock: ";

    /** Steps that are under way when the agent gives up may each meet the denial. */
    private static final int MAX_DENIALS = 3;

    private Child start(String link, String denied, boolean fromTheStart, Gates gates) throws IOException {
        String manager = fromTheStart ? DenyingHost.class.getName() : "allow";
        return Jvm.withAgent(Jdk.CURRENT, PREFER_RDMA.replace("rdma", link))
                .flags("-XX:TieredStopAtLevel=1", "-Ddeny=" + denied, "-Djava.security.manager=" + manager)
                .start(host, DenyingHost.class, "host=" + host.address(), gates.argument());
    }

    private Child stat(Child program) throws IOException {
        Child stat = new Commands(host, Jdk.CURRENT).start("stat", "" + program.pid());
        stat.status();
        return stat;
    }

    private static List<String> warningsOf(Child program) throws IOException {
        return program.err()
                .lines()
                .filter(line -> line.startsWith(NAME) && !line.startsWith(NAME + "version "))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "shm,  files,   false, no /proc/",
        "shm,  native,  false, no native code",
        "shm,  limit,   true,  unable to create native thread",
        "shm,  threads, false, no threads",
        "rdma, limit,   false, unable to create native thread"
    })
    void theProgramRunsOnTcp(String link, String denied, boolean fromTheStart, String cause) throws IOException {
        Gates gates = new Gates(host);
        Child program = start(link, denied, fromTheStart, gates);
        program.awaitThat("warned", () -> !warningsOf(program).isEmpty());
        Child stat = stat(program);
        gates.open("done");

        assertThat(warningsOf(program.succeed()))
                .singleElement()
                .asString()
                .startsWith(NAME + "all connections stay on TCP: ")
                .contains(cause);
        assertThat(stat.out() + stat.err()).contains(warningsOf(program).get(0).substring(NAME.length()));
        assertThat(program.number("denials")).isBetween(1L, (long) MAX_DENIALS);
    }

    @Test
    void aThreadThatOnlyStatWouldNeedCostsNoLink() throws IOException {
        Gates gates = new Gates(host);
        Child program = start("shm", "limit", false, gates);
        program.awaitThat("had a link", () -> {
            assertThat(warningsOf(program)).isEmpty();
            return stat(program).out().contains(" shm ");
        });
        gates.open("done");

        assertThat(warningsOf(program.succeed())).isEmpty();
        assertThat(program.number("denials")).isPositive();
        assertThat(program.report().reasonsForTcp()).doesNotContain("denied");
    }
}
