package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class ReloadIT extends OnHost {
    private static final String NOTHING = "connect * 1\nbind * 1\n";

    private Child reload(Child jvm, String rules) throws IOException {
        Commands jar = new Commands(host, Jdk.CURRENT);
        jvm.awaitThat("took commands", () -> jar.start("stat", "" + jvm.pid()).status() == 0);
        Files.writeString(jvm.folder().resolve("rules.conf"), rules);
        return jar.start("reload", "" + jvm.pid());
    }

    @Test
    void aLinkThatEitherEndNowForbidsMovesBackAndReturnsWhenAllowed() throws IOException {
        Flow flow = Flow.start(host, AGENT);
        for (Child end : flow.pair().both()) {
            flow.goesOnBySharedMemory(host);
            reload(end, NOTHING).succeed();
            long before = host.loopbackBytes();
            flow.goesOn();
            assertThat(host.loopbackBytes() - before).isGreaterThan(16 << 20);
            reload(end, Jvm.EVERYTHING).succeed();
        }
        flow.goesOnBySharedMemory(host);

        Child server = flow.pair().server();
        Child wrong = reload(server, NOTHING + "bind * * via=pigeon\n");
        assertThat(wrong.status()).isEqualTo(2);
        assertThat(wrong.err()).startsWith(server.folder().resolve("rules.conf") + ":3: unknown link \"pigeon\"");
        assertThat(reload(server, Jvm.EVERYTHING + "set spin 5us\nset stall-timeout 3000ms\nset log-level debug")
                        .succeed()
                        .out())
                .contains("need a restart: spin\n");
        flow.endsIntact();
        assertThat(server.report().count("movedBack.refused-by-rule.count")).isEqualTo(2);
    }

    @Test
    void aListenerThatIsOpenStartsAndStopsTakingOffers() throws IOException {
        Child server = Jvm.withAgent(Jdk.CURRENT, NOTHING).start(host, Many.class);
        String port = "port=" + server.value("port");
        // The server ends with its first connection.
        PLAIN.start(host, Many.class, port, "gates=" + host.newFolder("gates")).value("resting");
        Jvm requires = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);

        reload(server, Jvm.EVERYTHING).succeed();
        assertThat(requires.start(host, Many.class, port).succeed().report().count("connections.shm"))
                .isEqualTo(2);
        reload(server, NOTHING).succeed();
        server.awaitThat(
                "closed its socket", () -> !host.shell("cat /proc/net/unix").contains("rdma-sock/127"));
        Child refused = requires.start(host, Many.class, port);
        assertThat(refused.status()).isNotZero();
        assertThat(refused.err()).contains("no agent takes offers");
    }
}
