package io.rdmasock.testapps.harness;

import io.rdmasock.testapps.apps.Options;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.HdrHistogram.Histogram;

/**
 * Two containers with a veth pair between them. Each program in one has a mount and a user namespace of its own, and runs
 * as that container's user. Other programs run as the host's root, with no network. Needs root.
 */
public final class Containers extends TestHost {
    /** Where the containers have the folder that they share. */
    public static final String SHM_DIR = "/mnt";

    public static final String RULES = "set shm-dir " + SHM_DIR + "\n";

    /** The host's path of that folder. */
    public final Path shared;

    public final Container server;
    public final Container client;

    private final Path root;
    private final Path agentJar;
    private final String classPath;

    /** The process {@code holder} keeps its network namespace alive. */
    public record Container(int uid, String address, long holder) {}

    /** Everything lies in the temporary folder, because other users may not be able to reach the project's. */
    public Containers(Path agent) throws IOException {
        this(agent, openToAll(Files.createTempDirectory("rdma-sock-containers")));
    }

    private Containers(Path agent, Path root) throws IOException {
        super(root, Duration.ofMinutes(3));
        this.root = root;
        shared = newFolder("shared");
        agentJar = copy(agent);
        classPath = copy(Project.locationOf(Options.class))
                + File.pathSeparator
                + copy(Project.locationOf(Histogram.class));
        server = open(1001, "10.77.0.1");
        client = open(1002, "10.77.0.2");
        shell("ip link add eth0 netns %d type veth peer name eth0 netns %d".formatted(server.holder, client.holder));
        for (Container each : List.of(server, client)) {
            shell(
                    each,
                    "ip address add %s/24 dev eth0; ip link set eth0 up; ip link set lo up".formatted(each.address));
        }
    }

    public static boolean areAvailable() {
        return System.getProperty("user.name").equals("root");
    }

    private static Path openToAll(Path folder) throws IOException {
        return Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxrwxrwx"));
    }

    private Path copy(Path jarOrFolder) throws IOException {
        Path target = newFolder("code").resolve(jarOrFolder.getFileName());
        shell("cp -r '%s' '%s'; chmod -R a+rX '%2$s'".formatted(jarOrFolder, target));
        return target;
    }

    private Container open(int uid, String address) throws IOException {
        Child holder = start("unshare", "-n", "bash", "-c", "echo ready yes; exec sleep infinity");
        holder.value("ready");
        return new Container(uid, address, holder.pid());
    }

    /** Runs a line of bash as root in a container's network namespace. */
    public String shell(Container container, String line) throws IOException {
        return start("nsenter", "-n", "-t", "" + container.holder, "bash", "-ec", line)
                .succeed()
                .out();
    }

    /** The bytes that the veth pair has carried. */
    public long tcpBytes() throws IOException {
        String[] counts = Files.readString(Path.of("/proc/" + server.holder + "/net/dev"))
                .split("eth0:", 2)[1]
                .strip()
                .split("\\s+", -1);
        return Long.parseLong(counts[0]) + Long.parseLong(counts[8]);
    }

    /**
     * Puts a JVM in a container.
     *
     * @param mount {@code rw} or {@code ro}, for the shared folder
     * @param hidesPids whether it gets a pid namespace too. {@link #pidOf} then gives its id on the host.
     */
    public Jvm in(Container container, Jvm jvm, String mount, boolean hidesPids) {
        List<String> prefix = new ArrayList<>(List.of("nsenter", "-n", "-t", "" + container.holder, "unshare", "-m"));
        prefix.addAll(List.of(
                "bash", "-ec", "mount --bind -o %s '%s' %s; exec \"$@\"".formatted(mount, shared, SHM_DIR), "-"));
        prefix.addAll(List.of("setpriv", "--reuid=" + container.uid, "--regid=" + container.uid, "--clear-groups"));
        prefix.addAll(List.of("unshare", "--map-current-user"));
        if (hidesPids) {
            prefix.addAll(List.of("--pid", "--mount-proc", "--kill-child"));
        }
        return jvm.usingAgentJar(agentJar)
                .flags("-cp", classPath, "-XX:-UsePerfData")
                .under(prefix.toArray(String[]::new));
    }

    public static long pidOf(Child hidden) throws IOException {
        return ProcessHandle.of(hidden.pid())
                .flatMap(process -> process.children().findFirst())
                .orElseThrow()
                .pid();
    }

    @Override
    public String address() {
        return server.address;
    }

    @Override
    public Path newFolder(String prefix) throws IOException {
        return openToAll(super.newFolder(prefix));
    }

    @Override
    void submit(Path script) throws IOException {
        new ProcessBuilder("unshare", "-n", "bash", "-c", "PATH=$PATH:/sbin; umask 022; . \"$0\"", script.toString())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
    }

    @Override
    public void close() throws IOException {
        super.close();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        }
    }
}
