package io.rdmasock.core.common;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** For a test that needs a JVM of its own. */
public final class ChildJvm {
    private ChildJvm() {}

    /** Returns a command for this JDK and class path. The caller may add more arguments to it. */
    public static List<String> command(String... arguments) {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-cp",
                System.getProperty("java.class.path")));
        Collections.addAll(command, arguments);
        return command;
    }
}
