package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.TimedConnect;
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
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The agent is named in the environment, and so meets every JVM of a host. */
class WholeHostIT extends OnHost {
    private static final String[] BRIEF = {"warmMillis=0", "rounds=1", "bytes=1000"};
    private static final String ONLY_EXCEPTIONS = "use tcp server * *:22\nuse tcp client * *:22\n";

    private String flagFor(String rules) throws IOException {
        return "-javaagent:" + Project.AGENT + "="
                + Files.writeString(host.newFolder("rules").resolve("rules.conf"), rules);
    }

    private static List<String> said(Child child) throws IOException {
        return child.succeed()
                .err()
                .lines()
                .filter(line -> !line.contains("Picked up "))
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"javac,-version,true", "jps,-q,true", "java,--version,false"})
    void aToolSaysNothing(String tool, String argument, String enabled) throws IOException {
        String options = "JAVA_TOOL_OPTIONS=" + flagFor(ONLY_EXCEPTIONS) + " -Drdmasock.enabled=" + enabled;
        String program = Jdk.newest().home().resolve("bin").resolve(tool).toString();

        assertThat(said(host.start("env", options, program, argument))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS"})
    void theBannerWaitsForASelectedSocket(String variable) throws IOException {
        Jvm clientsOnly = PLAIN.under("env", variable + "=" + flagFor("connect * *"));
        Pair pair = Pair.start(host, clientsOnly, Exchange.class, BRIEF);

        assertThat(said(pair.client())).singleElement().asString().startsWith("rdma-sock: version ");
        assertThat(said(pair.server())).isEmpty();
    }

    @Test
    void aSelectedListenerBringsTheBannerWhileTheProgramRuns() throws IOException {
        Child server = PLAIN.under("env", "JAVA_TOOL_OPTIONS=" + flagFor("bind * *"))
                .start(host, TimedConnect.class, new Gates(host).argument());

        server.awaitThat("printed the banner", () -> server.err().contains("links: shm"));
        assertThat(server.hasEnded()).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            gone.conf    | -Drdmasock.enabled=false
            /            | -Drdmasock.enabled=off
            /proc/version | -Drdmasock.enabled=FALSE
            /dev/null    | -Drdmasock.enabled=false -Drdmasock.spin=much -Drdmasock.unknown=1
            """)
    void switchingOffWorksWhateverElseIsWrong(String file, String flags) throws IOException {
        Jvm off = PLAIN.flags("-javaagent:" + Project.AGENT + "=" + file).flags(flags.split(" ", -1));
        Child child = off.start(host, TimedConnect.class);

        assertThat(said(child)).singleElement().asString().endsWith("switched off by the setting \"enabled\"");
        assertThat(child.number("port")).isPositive();
    }

    @Test
    void theEnvironmentCanNameTheRuleFile() throws IOException {
        Child child = PLAIN.flags("-javaagent:" + Project.AGENT)
                .under("env", "RDMA_SOCK_CONFIG=a=b.conf")
                .start(host, TimedConnect.class);

        assertThat(child.status()).isEqualTo(2);
        assertThat(child.err()).startsWith("a=b.conf:0: can't read the rule file");
    }

    @Test
    void aLibsdpFileWithoutADefaultGetsARemarkAlthoughItSelectsNothing() throws IOException {
        Child without = PLAIN.under("env", "JAVA_TOOL_OPTIONS=" + flagFor(ONLY_EXCEPTIONS + "use tcp server * *:*"))
                .start(host, TimedConnect.class);
        Child with = PLAIN.under("env", "JAVA_TOOL_OPTIONS=" + flagFor("use tcp client * *:*\nuse tcp server * *:*"))
                .start(host, TimedConnect.class);

        assertThat(said(without))
                .singleElement()
                .asString()
                .contains("libsdp", "stays on TCP", "add \"use both client * *:*\" at the end of ");
        assertThat(said(with)).isEmpty();
    }

    @Test
    void withNoUsableFolderOneShortLineGivesTheCauseAndTheRemedy() throws IOException {
        Path file = Files.createFile(host.newFolder("folders").resolve("file"));
        Jvm jvm =
                Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).flags("-Djava.io.tmpdir=/proc/nowhere", "-Duser.dir=" + file);
        Child client = start(AGENT, jvm.flags("-Drdmasock.report=" + file), Exchange.class, BRIEF)
                .client();

        assertThat(client.status()).isEqualTo(1);
        assertThat(client.err().lines())
                .contains("rdma-sock: all connections stay on TCP: the agent's native code could not be loaded"
                        + " (/proc/nowhere can't be used: No such file or directory, and " + file
                        + " can't be used: Not a directory;"
                        + " name a writable folder that is not mounted noexec with -Djffi.extract.dir=)");
    }

    @Test
    void aNoexecFolderIsNamedAsSuchOrElseTheWorkingFolderIsUsed() throws IOException {
        assumeTrue(host.isIsolated(), "needs a namespace to mount in");
        Path folder = host.newFolder("noexec");
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED)
                .under(
                        "unshare",
                        "-m",
                        "sh",
                        "-c",
                        "mount -t tmpfs -o noexec none \"$0\" && exec \"$@\"",
                        folder.toString());

        Child refused = start(AGENT, jvm.flags("-Djffi.extract.dir=" + folder), Exchange.class, BRIEF)
                .client();
        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.err()).contains(folder + " can't be used: it is mounted noexec; name a writable folder");

        Child linked = start(
                        AGENT,
                        jvm.flags("-Djava.io.tmpdir=" + folder),
                        Exchange.class,
                        "warmMillis=0",
                        "bytes=20000000")
                .succeed()
                .client();
        assertThat(linked.report().count("bytes.shm.sent")).isGreaterThan(15_000_000);
        assertThat(linked.folder()).isDirectoryNotContaining("glob:**.so");
        assertQuiet(linked);
    }
}
