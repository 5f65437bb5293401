package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;

/** The paths of the built project. */
public final class Project {
    public static final Path ROOT = root();
    public static final Path AGENT = ROOT.resolve("agent/target/rdma-sock.jar");

    private Project() {}

    private static Path root() {
        // The classes are in test-apps/target, as a folder or a jar.
        return locationOf(Project.class).resolve("../../..").normalize();
    }

    /** The jar or folder that a class came from. */
    public static Path locationOf(Class<?> type) {
        try {
            return Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Makes a folder under the build's output. It is kept, so that a failure can be examined. */
    public static Path newFolder(String prefix) throws IOException {
        return Files.createTempDirectory(Files.createDirectories(ROOT.resolve("test-apps/target/runs")), prefix + "-");
    }
}
