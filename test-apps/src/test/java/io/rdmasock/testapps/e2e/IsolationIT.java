package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.apps.Api;
import io.rdmasock.testapps.apps.Exchange;
import io.rdmasock.testapps.apps.IsolationCheck;
import io.rdmasock.testapps.harness.Child;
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
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;

/** The agent works beside other agents, the application's own libraries, and the JDK's other modes. */
class IsolationIT extends OnHost {
    static List<Jdk> jdks() {
        return Jdk.all();
    }

    private Child moves(Jvm jvm) throws IOException {
        return moves(jvm, Exchange.class);
    }

    private Child moves(Jvm jvm, Class<?> main) throws IOException {
        Child client = Pair.start(host, jvm, main, "linked", "api=SELECTOR", "bytes=20000000")
                .succeed()
                .client();
        assertThat(client.report().count("bytes.shm.sent")).isGreaterThan(15_000_000);
        return client;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void besideJacoco(boolean jacocoFirst) throws IOException {
        String jacoco = "-javaagent:" + Project.locationOf(org.jacoco.agent.rt.RT.class) + "=destfile=coverage";
        Child client = moves(jacocoFirst ? AGENT.under("env", "JAVA_TOOL_OPTIONS=" + jacoco) : AGENT.flags(jacoco));
        assertThat(client.folder().resolve("coverage")).isNotEmptyFile();
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void withFlightRecorder(Jdk jdk) throws IOException {
        Child client = moves(Jvm.withAgent(jdk, Jvm.EVERYTHING).flags("-XX:StartFlightRecording=filename=flight.jfr"));
        assertThat(client.folder().resolve("flight.jfr")).isNotEmptyFile();
    }

    @Test
    void loadedTwice() throws IOException {
        Path copy = Files.copy(Project.AGENT, host.newFolder("copy").resolve("copy.jar"));
        assertThat(moves(AGENT.flags("-javaagent:" + copy)).err())
                .contains("named twice")
                .hasLineCount(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void underASecurityManagerWhosePolicyDoesNotKnowTheAgent(boolean setInMain) throws IOException {
        Path policy = Files.writeString(host.newFolder("policy").resolve("policy"), """
                grant codeBase "%s" {
                    permission java.net.SocketPermission "*", "listen,accept,connect";
                    permission java.util.PropertyPermission "virtual", "read";
                    permission java.util.PropertyPermission "connectMillis", "read";
                    permission java.io.FilePermission "/proc/self/net/dev", "read";
                };
                """.formatted(
                        Project.locationOf(Exchange.class).toUri()));
        Child client = moves(
                AGENT.flags(
                        "-Djava.security.manager" + (setInMain ? "=allow" : ""), "-Djava.security.policy=" + policy),
                setInMain ? IsolationCheck.Guarded.class : Exchange.class);
        assertThat(client.err().lines().filter(line -> line.startsWith("rdma-sock")))
                .hasSize(1);
    }

    @Test
    void besideTheApplicationsOwnAsmAndJnr() throws IOException {
        Path folder = host.newFolder("libraries");
        for (String name :
                List.of("org/objectweb/asm/ClassReader", "jnr/ffi/LibraryLoader", "com/kenai/jffi/Invoker")) {
            // These classes have no members, so the agent would fail if it loaded them in place of its own copies.
            ClassWriter empty = new ClassWriter(0);
            empty.visit(Opcodes.V17, Opcodes.ACC_PUBLIC, name, null, "java/lang/Object", null);
            Files.createDirectories(folder.resolve(name).getParent());
            Files.write(folder.resolve(name + ".class"), empty.toByteArray());
        }
        assertQuiet(moves(AGENT.flags(
                "-Xbootclasspath/a:" + folder, "-cp", folder + ":" + System.getProperty("java.class.path"))));
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void loggingAndManagementAreTheApplicationsToStartAndThenShowTheTotals(Jdk jdk) throws IOException {
        Child client = Pair.start(
                        host,
                        Jvm.withAgent(jdk, Jvm.EVERYTHING),
                        IsolationCheck.class,
                        "linked",
                        "bytes=20000000",
                        "bean=io.rdmasock:type=Agent")
                .succeed()
                .client();
        assertThat(client.value("logManager")).isEqualTo("OwnLogManager");
        assertThat(client.number("beanServers")).isZero();
        assertThat(client.value("visible")).isEqualTo("[]");
        assertThat(client.number("ShmConnections")).isEqualTo(1);
        assertThat(client.number("ShmSent"))
                .isEqualTo(client.report().count("bytes.shm.sent"))
                .isGreaterThan(15_000_000);
        assertQuiet(client);
    }

    @Test
    void managementCountsByReason() throws IOException {
        String bytes = "bytes=200000000";
        Child server = PLAIN.start(host, Exchange.class, bytes);
        String port = "port=" + server.value("port");
        Child client = AGENT.start(host, IsolationCheck.class, port, bytes, "bean=io.rdmasock:type=Agent");
        client.succeed();
        assertThat(client.number("StayedOnTcpNoAgent")).isEqualTo(1);
        assertThat(client.number("StayedOnTcpNoOffer")).isZero();
        assertThat(client.number("MovedBackStalled")).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "-Djava.nio.channels.spi.SelectorProvider=sun.nio.ch.PollSelectorProvider,SELECTOR",
        "-Djdk.net.usePlainSocketImpl=true,SOCKET"
    })
    void theJdksOlderImplementationsStayOnTcp(String flag, Api api) throws IOException {
        Pair pair = Pair.start(host, AGENT.flags(flag), Exchange.class, "api=" + api, "bytes=20000000")
                .succeed();
        assertThat(pair.client().number("intact")).isEqualTo(20_000_000);
        assertThat(pair.client().report().bytes("shm")).isZero();
    }

    @ParameterizedTest
    @MethodSource("jdks")
    void theJdksSdpFileIsTheAgentsAlone(Jdk jdk) throws IOException {
        Path file = Files.writeString(
                host.newFolder("sdp").resolve("sdp.conf"), "BIND 127.0.0.1 *\r\nConnect 127.9.9.9/8 1024-*");
        moves(Jvm.plain(jdk)
                .flags("-javaagent:" + Project.AGENT, "-Dcom.sun.sdp.conf=" + file, "-Drdmasock.report=" + Jvm.REPORT));
    }
}
