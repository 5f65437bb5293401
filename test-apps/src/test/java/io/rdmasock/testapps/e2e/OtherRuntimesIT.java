package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.IdleReaders;
import io.rdmasock.testapps.apps.conformance.Conformance;
import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Footprint;
import io.rdmasock.testapps.harness.Gates;
import io.rdmasock.testapps.harness.Jdk;
import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Pair;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** JVMs and C libraries that are older, newer or smaller than the tested ones, or that have the jar on their boot class path. */
class OtherRuntimesIT extends OnHost {
    private static final String OLD_JDKS = "TEST_OLD_JDKS";

    /** The test programs need Java 17, so an older JDK compiles this one. */
    private static final String ONE_BYTE = """
            import java.net.*;

            public class OneByte {
                public static void main(String[] arguments) throws Exception {
                    ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                    new Socket(listener.getInetAddress(), listener.getLocalPort()).getOutputStream().write(42);
                    System.out.println("received " + listener.accept().getInputStream().read());
                }
            }
            """;

    static List<String> oldJdks() {
        return List.of(System.getenv(OLD_JDKS).split(":", -1));
    }

    @ParameterizedTest
    @MethodSource("oldJdks")
    @EnabledIfEnvironmentVariable(named = OLD_JDKS, matches = ".+")
    void anOlderJvmSaysSoInOneLineAndRunsOnTcp(String home) throws IOException {
        Path folder = host.newFolder("old");
        String source =
                Files.writeString(folder.resolve("OneByte.java"), ONE_BYTE).toString();
        String options = "JAVA_TOOL_OPTIONS=-javaagent:" + Project.AGENT;
        host.start("env", options, home + "/bin/javac", source).succeed();

        for (String flag : List.of("-Ddefault", "-Djava.security.manager")) {
            Path policy = Files.writeString(
                    folder.resolve("policy"),
                    "grant { permission java.net.SocketPermission \"*\", \"accept,connect\"; };");
            Child child = host.start(
                            "env",
                            options,
                            home + "/bin/java",
                            "-Xshare:off",
                            flag,
                            "-Djava.security.policy=" + policy,
                            "-cp",
                            folder.toString(),
                            "OneByte")
                    .succeed();
            assertThat(child.out()).isEqualTo("received 42\n");
            assertThat(child.err().lines().filter(line -> !line.startsWith("Picked up ")))
                    .singleElement()
                    .asString()
                    .matches("rdma-sock: all connections stay on TCP, .* Java 17 or later, and this is Java 1.*");
        }
        Child command = host.start(home + "/bin/java", "-jar", Project.AGENT.toString(), "doctor");
        assertThat(command.status()).isEqualTo(1);
        assertThat(command.err())
                .startsWith("rdma-sock: its commands need Java 17 or later")
                .hasLineCount(1);
    }

    @Test
    void aJdkOfAnUntestedVersionGetsLinksIfItPassesTheSelfTest() throws IOException {
        Jdk jdk = Jdk.newest();
        String version = "" + (jdk.feature() > 21 ? 99 : jdk.feature() + 1);
        String patch = "--patch-module=java.base=" + claimingVersion(jdk, version);
        assertThat(host.start(jdk.java(), patch, "-jar", Project.AGENT.toString(), "doctor")
                        .value("ok"))
                .contains("Java " + version);

        assertLinks(Jvm.withAgent(jdk, Jvm.REQUIRED).flags(patch));

        Jvm bypassed = PatchedAgent.copy(host)
                .bypass("tryWrite")
                .jvm(jdk, Jvm.REQUIRED)
                .flags(patch);
        Child refused = start(AGENT, bypassed, Exchange.class).client();
        assertThat(refused.status()).isEqualTo(1);
        assertThat(refused.err()).contains("Socket's write did not reach the agent");
    }

    /** Returns a patch for java.base that changes what Runtime.version says. */
    private Path claimingVersion(Jdk jdk, String version) throws IOException {
        String name = "java/lang/VersionProps.class";
        Remapper renumber = new Remapper(Opcodes.ASM9) {
            @Override
            public Object mapValue(Object value) {
                return value instanceof String text && text.matches(jdk.feature() + "(\\.\\d+)*") ? version : value;
            }
        };
        ClassWriter writer = new ClassWriter(0);
        try (FileSystem image = FileSystems.newFileSystem(
                URI.create("jrt:/"), Map.of("java.home", jdk.home().toString()))) {
            new ClassReader(Files.readAllBytes(image.getPath("/modules/java.base", name)))
                    .accept(new ClassRemapper(writer, renumber), 0);
        }
        Path patch = host.newFolder("patch");
        Files.createDirectories(patch.resolve(name).getParent());
        Files.write(patch.resolve(name), writer.toByteArray());
        return patch;
    }

    @ParameterizedTest
    @MethodSource("io.rdmasock.testapps.harness.Jdk#all")
    void blockedReadersSleep(Jdk jdk) throws IOException, InterruptedException {
        int readers = 400;
        Gates gates = new Gates(host);
        Child child = Jvm.withAgent(jdk, Jvm.EVERYTHING)
                .start(host, IdleReaders.class, "readers=" + readers, gates.argument());
        child.value("blocked");

        child.awaitThat("had a second in which most readers did not run", () -> {
            long before = Footprint.of(child).runs();
            host.shell("sleep 1");
            return Footprint.of(child).runs() - before < readers / 2;
        });

        gates.open("blocked");
        assertThat(child.succeed().report().count("connections.tcp")).isEqualTo(2L * readers);
    }

    /** glibc 2.17 lacks all three, and musl 1.2.4 the last. */
    @Test
    void aCLibraryMayLackItsNewerFunctions() throws IOException {
        Path folder = host.newFolder("libc");
        host.shell("""
                libc=$(grep -om1 '/.*/libc.so.6' /proc/self/maps)
                sed 's/memfd_create/MEMFD_CREATE/g; s/getrandom/GETRANDOM/g; s/preadv2/PREADV2/g' "$libc" >'%s/libc.so.6'
                """.formatted(folder));
        Jvm jvm = Jvm.withAgent(Jdk.CURRENT, Jvm.REQUIRED).under("env", "LD_LIBRARY_PATH=" + folder);

        assertLinks(jvm);
        Child transfers = jvm.start(host, Conformance.class, "only=^transferTo").succeed();
        assertThat(transfers.report().bytes("shm")).isPositive();
    }

    @Test
    void aJlinkImageNeedsOnlyJavaBaseAndJavaInstrument() throws IOException {
        Path image = host.newFolder("jlink").resolve("image");
        String jlink = Jdk.CURRENT.home().resolve("bin/jlink").toString();
        host.start(jlink, "--add-modules", "java.instrument", "--output", image.toString())
                .succeed();
        Jdk small = new Jdk(image, Jdk.CURRENT.feature());

        assertLinks(Jvm.withAgent(small, Jvm.REQUIRED));
        Child doctor = new Commands(host, small).start("doctor");
        doctor.status();
        assertThat(doctor.out()).containsPattern("ok +hooks ").containsPattern("ok +native-code ");
        new Commands(host, small).start("stat").succeed();
        // The folders of tests are kept, and this one is large.
        host.start("rm", "-r", image.toString()).succeed();
    }

    @ParameterizedTest
    @MethodSource("io.rdmasock.testapps.harness.Jdk#all")
    void theJarMayAlsoBeOnTheBootClassPath(Jdk jdk) throws IOException {
        Path jar = Files.copy(Project.AGENT, host.newFolder("a folder #1").resolve("100% agent.jar"));
        String flag = "-Xbootclasspath/a:" + jar;

        assertLinks(Jvm.withAgent(jdk, Jvm.REQUIRED).usingAgentJar(jar).flags(flag));
        assertThat(host.start(jdk.java(), flag, "-jar", jar.toString(), "--version")
                        .succeed()
                        .out())
                .startsWith("rdma-sock ");
    }

    private void assertLinks(Jvm jvm) throws IOException {
        Pair pair = Pair.start(host, jvm, Exchange.class, "warmMillis=0", "rounds=1", "bytes=20000000")
                .succeed();
        for (Child end : pair.both()) {
            assertThat(end.report().count("bytes.shm.sent")).isGreaterThan(15_000_000);
            assertQuiet(end);
        }
    }
}
