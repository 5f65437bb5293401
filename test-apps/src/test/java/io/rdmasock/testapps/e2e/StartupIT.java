package io.rdmasock.testapps.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.Many;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.SimpleRemapper;

class StartupIT extends OnHost {
    private static final String[] BRIEF = {"bytes=1000000", "warmMillis=2500"};

    static List<Jdk> jdks() {
        return Jdk.all();
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void theJarWorksRenamedFromAnyFolderAndWithoutARuleFile(Jdk jdk) throws IOException {
        Path jar = Files.copy(Project.AGENT, host.newFolder("a folder #1").resolve("other name.jar"));
        Jvm jvm = Jvm.plain(jdk).flags("-javaagent:" + jar, "-Drdmasock.report=" + Jvm.REPORT);
        Child client = Pair.start(host, jvm, Exchange.class, "bytes=1000000", "linked")
                .succeed()
                .client();

        assertThat(client.report().count("connections.shm")).isEqualTo(1);
        assertThat(client.err()).containsPattern("version \\d+\\.\\d+\\.\\d+; links: shm.*no rule file");
        assertQuiet(client);
    }

    @Test
    void theJarCarriesANoticeForEachLibraryInIt() throws IOException {
        try (JarFile jar = new JarFile(Project.AGENT.toFile())) {
            String notice = new String(
                    jar.getInputStream(jar.getEntry("META-INF/licenses/NOTICE.txt"))
                            .readAllBytes(),
                    UTF_8);
            Pattern library = Pattern.compile(
                    "impl/(?:org/objectweb/|com/kenai/|(?!io/rdmasock|bridge))(jnr/\\w+|\\w+)/.*\\.class");
            List<String> names =
                    new ArrayList<>(jar.stream().map(ZipEntry::getName).toList());
            try (ZipInputStream nested = new ZipInputStream(jar.getInputStream(jar.getEntry("impl/commands.jar")))) {
                for (ZipEntry entry = nested.getNextEntry(); entry != null; entry = nested.getNextEntry()) {
                    names.add(entry.getName());
                }
            }
            assertThat(names.stream()
                            .map(library::matcher)
                            .filter(Matcher::matches)
                            .map(name -> name.group(1).replace('/', '-'))
                            .distinct())
                    .hasSizeGreaterThan(5)
                    .allMatch(name -> notice.contains("\n" + name + " "));
        }
    }

    @Test
    void loadingDoesNotUseUpTheTimeOutOfARequiredConnect() throws IOException {
        Gates gates = new Gates(host);
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);
        Pair earlier = Pair.start(host, jvm, Many.class, gates.argument());
        earlier.client().value("resting");
        // The reactor makes this call as it loads, which now takes longer than the time-out.
        Jvm slow = jvm.flags("-DconnectMillis=3000")
                .under(
                        "strace",
                        "-f",
                        "--seccomp-bpf",
                        "-o",
                        "trace",
                        "-e",
                        "trace=epoll_create1",
                        "-e",
                        "inject=epoll_create1:delay_enter=4s");
        Child client = slow.start(host, Many.class, "port=" + earlier.server().value("port"), "rounds=100");
        assertThat(client.succeed().report().count("connections.shm")).isEqualTo(2);
    }

    @Test
    void aWrongRuleFileStopsStartUp() throws IOException {
        Child child = Jvm.withAgent(Jdk.CURRENT, "bind * *\nconnect * 99999").start(host, Exchange.class);

        assertThat(child.status()).isEqualTo(2);
        assertThat(child.out()).isEmpty();
        assertThat(child.err().lines())
                .containsExactly(child.folder() + "/rules.conf:2: \"99999\" is not a port; ports run from 0 to 65535");
    }

    @Test
    void aMissingRuleFileStopsStartUp() throws IOException {
        Child child = PLAIN.flags("-javaagent:" + Project.AGENT + "=gone.conf").start(host, Exchange.class);

        assertThat(child.status()).isEqualTo(2);
        assertThat(child.err().lines())
                .containsExactly("gone.conf:0: can't read the rule file: No such file or directory");
    }

    @Test
    void theReportIsNamedAfterTheProcess() throws IOException {
        Child client = start(
                        AGENT,
                        AGENT.flags("-Drdmasock.report=reports/%p.json"),
                        Exchange.class,
                        "bytes=1",
                        "warmMillis=1")
                .succeed()
                .client();

        assertThat(client.folder().resolve("reports/" + client.pid() + ".json"))
                .content()
                .contains("\"format\": 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            connect * * via=rdma | bind * *          | no-rdma,no-route
            connect * *          | bind * * via=rdma | no-agent
            connect * *          | connect * *       | no-agent
            set max-links 0      | bind * *          |
            """)
    void withoutALinkTheConnectionStaysOnTcpAndSaysWhy(String clients, String servers, String reasons)
            throws IOException {
        Child client = start(
                        Jvm.withAgent(Jdk.CURRENT, servers), Jvm.withAgent(Jdk.CURRENT, clients), Exchange.class, BRIEF)
                .succeed()
                .client();

        assertThat(client.number("intact")).isEqualTo(1_000_000);
        assertThat(client.report().bytes("shm")).isZero();
        if (reasons == null) {
            assertThat(client.report().reasonsForTcp()).as("no rule selects it").isEmpty();
        } else {
            assertThat(client.report().reasonsForTcp()).hasSize(1).isSubsetOf(reasons.split(",", -1));
        }
    }

    @Test
    void withoutNativeCodeEverythingStaysOnTcp() throws IOException {
        Jvm broken = AGENT.flags("-Djffi.extract.dir=/proc/nowhere");
        Child client = Pair.start(host, broken, Exchange.class, "api=SELECTOR", "bytes=1000000")
                .succeed()
                .client();

        assertThat(client.report().reasonsForTcp()).containsExactly("no-native-code");
        assertThat(client.err().lines()).hasSize(2).last().asString().contains("-Djffi.extract.dir=");
    }

    @Test
    void onAJdkThatLacksAHookPointEverythingStaysOnTcp() throws IOException {
        Path patch = host.newFolder("patch");
        String name = "sun/nio/ch/NioSocketImpl";
        ClassWriter writer = new ClassWriter(0);
        try (InputStream in = Object.class.getModule().getResourceAsStream(name + ".class")) {
            Map<String, String> renamed = Map.of(name + ".tryRead(Ljava/io/FileDescriptor;[BII)I", "attemptRead");
            new ClassReader(in).accept(new ClassRemapper(writer, new SimpleRemapper(Opcodes.ASM9, renamed)), 0);
        }
        Files.createDirectories(patch.resolve(name).getParent());
        Files.write(patch.resolve(name + ".class"), writer.toByteArray());
        Pair pair = start(AGENT, AGENT.flags("--patch-module=java.base=" + patch), Exchange.class, BRIEF)
                .succeed();

        assertThat(pair.client().err().lines())
                .singleElement()
                .asString()
                .contains("all connections stay on TCP", "NioSocketImpl: it has no tryRead");
        assertThat(pair.server().report().reasonsForTcp()).containsExactly("no-offer");
    }

    @ParameterizedTest
    @EnumSource(Api.class)
    void aRequiredConnectFailsWithTheReasonWhenThePeerHasNoAgent(Api api) throws IOException {
        Child client = start(PLAIN, Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED), Exchange.class, "api=" + api)
                .client();

        assertThat(client.status()).isEqualTo(1);
        assertThat(client.err())
                .contains("java.net.ConnectException: rdma-sock: no link to 127.0.0.1:", "no agent takes offers");
    }

    @ParameterizedTest
    @EnumSource(Api.class)
    void aRequiredConnectionMovesFromItsFirstByte(Api api) throws IOException {
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED);
        Child client = Pair.start(host, jvm, Exchange.class, "api=" + api, "warmMillis=0", "rounds=1", LONG_EXCHANGE)
                .succeed()
                .client();

        assertThat(client.report().share("shm")).isGreaterThan(0.9);
    }
}
