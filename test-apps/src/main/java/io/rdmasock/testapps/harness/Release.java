package io.rdmasock.testapps.harness;

import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.concurrent.TimeUnit;

/** An earlier release of the agent, which is built from the repository's history. */
public record Release(String version, String commit) {
    public static final Release V0_1_0 = new Release("0.1.0", "13a977554c56ce08fdd0351ec0c65ba235e4c8f6");

    private static final int TIMEOUT_MINUTES = 15;

    /** Returns the release's jar. The first call builds it, and it is kept until {@code mvn clean}. */
    public Path jar() throws IOException {
        Path folder = Files.createDirectories(Project.ROOT.resolve("test-apps/target/releases"));
        Path jar = folder.resolve("rdma-sock-" + version + ".jar");
        // The monitor excludes other threads, and the file lock excludes other JVMs.
        synchronized (Release.class) {
            try (FileChannel lockFile =
                    FileChannel.open(folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
                lockFile.lock();
                if (!Files.exists(jar)) {
                    Files.move(build(Files.createTempDirectory(folder, "build-")), jar, StandardCopyOption.ATOMIC_MOVE);
                }
            }
        }
        return jar;
    }

    private Path build(Path folder) throws IOException {
        run(
                folder,
                "git can't read commit " + commit + ". The tests need a clone with the whole history;"
                        + " in a shallow clone, run \"git fetch --unshallow\"",
                "git",
                "-C",
                Project.ROOT.toString(),
                "archive",
                "--output=" + folder.resolve("sources.tar"),
                commit);
        run(folder, "tar can't unpack its sources", "tar", "-xf", "sources.tar");
        // Tests, the formatter and Error Prone do not change the jar. The nullaway property holds Error Prone's flags.
        run(
                folder,
                "Maven failed",
                "mvn",
                "-B",
                "-q",
                "--projects=agent",
                "--also-make",
                "-Dmaven.test.skip",
                "-Dspotless.check.skip",
                "-Dnullaway=-XepDisableAllChecks",
                "package");
        return folder.resolve("agent/target/rdma-sock.jar");
    }

    private void run(Path folder, String problem, String... command) throws IOException {
        File log = folder.resolve(command[0] + ".log").toFile();
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .redirectOutput(log)
                .start();
        try {
            if (!process.waitFor(TIMEOUT_MINUTES, TimeUnit.MINUTES) || process.exitValue() != 0) {
                throw new IOException(
                        "can't build release " + version + ": " + problem + "\n" + Files.readString(log.toPath()));
            }
        } catch (InterruptedException e) {
            throw new InterruptedIOException("the build of release " + version + " was interrupted");
        } finally {
            process.destroyForcibly();
        }
    }
}
