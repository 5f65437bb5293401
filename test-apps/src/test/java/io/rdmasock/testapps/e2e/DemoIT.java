package io.rdmasock.testapps.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.testapps.harness.Child;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Runs {@code test-apps/demo} as a user does, and on hosts that lack what it needs. */
class DemoIT extends OnHost {
    private static final long PAYLOAD = 2L << 30;

    private Path folder;
    private String demo;

    /** The script sees a tree that is built already, so that it does not build the jar again under other tests. */
    @BeforeEach
    void linkTheBuiltTree() throws IOException {
        folder = Files.createDirectories(host.newFolder("clone").resolve("test-apps/target"))
                .getParent();
        for (String name : List.of("demo", "launch", "softnic", "target/classes", "target/classpath")) {
            Files.createSymbolicLink(
                    folder.resolve(name), Project.ROOT.resolve("test-apps").resolve(name));
        }
        Files.createFile(folder.resolve("target/built-plain"));
        demo = folder.resolve("demo").toString();
    }

    @Test
    void withVerbsTheDeviceCountsTheBytesAndIsCalledSoftware() throws IOException {
        Child run = host.start(demo, "--verbs").succeed();
        assertThat(run.out()).startsWith("The RDMA device here is software").containsPattern("with agent .* rdma \\(");
        assertThat(figure(run, "SEND +([\\d,]+) bytes")).isPositive();
        assertThat(figure(run, "RDMA_WRITE +([\\d,]+) bytes")).isBetween(PAYLOAD / 2, PAYLOAD);
        assertThat(figure(run, "(\\d+)\\.\\d% of the bytes went by verbs")).isGreaterThan(90);
        assertThat(figure(run, "plain JVM .* (\\d+) MiB")).isGreaterThanOrEqualTo(PAYLOAD >> 20);
    }

    private static long figure(Child run, String pattern) throws IOException {
        assertThat(run.out()).containsPattern(pattern);
        String digits = Pattern.compile(pattern)
                .matcher(run.out())
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
        return Long.parseLong(digits.replace(",", ""));
    }

    @Test
    void anUnknownFlagGetsTheUsage() throws IOException {
        assertRefused(host.start(demo, "--verb"), "unknown argument: --verb", "Usage: test-apps/demo [--verbs]");
    }

    @Test
    void withoutGccItNamesThePackages() throws IOException {
        Path tools = host.newFolder("bin");
        host.shell("ln -s $(type -P bash dirname realpath) " + tools);
        assertRefused(host.start("env", "PATH=" + tools, demo, "--verbs"), "needs gcc", "apt-get install gcc");
    }

    @Test
    void withoutHeadersItNamesThePackages() throws IOException {
        String hidden = "mount -t tmpfs none /usr/include/infiniband && exec \"$0\" --verbs";
        assertRefused(host.start("unshare", "-rm", "sh", "-c", hidden, demo), "C headers", "libibverbs-dev");
    }

    /** The limit that is lowered is that of the test's own new namespace. */
    @Test
    void withoutUserNamespacesItNamesTheSettings() throws IOException {
        String limited = "echo 0 >/proc/sys/user/max_user_namespaces && exec \"$0\" --verbs";
        assertRefused(
                host.start("unshare", "-r", "sh", "-c", limited, demo), "a user namespace", "user.max_user_namespaces");
    }

    private static void assertRefused(Child run, String cause, String remedy) throws IOException {
        assertThat(run.status()).isNotZero();
        assertThat(run.err()).contains(cause, remedy);
        assertThat(run.out()).isEmpty();
    }
}
