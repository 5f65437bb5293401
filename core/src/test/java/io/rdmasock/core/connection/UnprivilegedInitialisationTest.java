package io.rdmasock.core.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rdmasock.bindings.libc.Pause;
import io.rdmasock.core.common.ChildJvm;
import io.rdmasock.core.common.Log;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Before the first link, an application's thread can be the first to use these classes, and it may have no permission. */
class UnprivilegedInitialisationTest {
    private static final List<String> PACKAGES =
            List.of("common", "connection", "metrics", "protocol", "setup", "wait");

    @Test
    void noClassOfAPlainConnectionNeedsAPermission() throws IOException, URISyntaxException {
        List<String> command =
                ChildJvm.command("-Djava.security.manager", Initialiser.class.getName(), Pause.class.getName());
        Path classes = Path.of(Connection.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        for (String name : PACKAGES) {
            try (Stream<Path> files = Files.list(classes.resolve("io/rdmasock/core/" + name))) {
                files.forEach(file -> command.add(classes.relativize(file)
                        .toString()
                        .replace(".class", "")
                        .replace('/', '.')));
            }
        }
        // The agent initialises Log as it starts, and Log its output.
        command.removeAll(List.of(Log.class.getName(), Log.class.getName() + "Output"));
        Process jvm = new ProcessBuilder(command).redirectErrorStream(true).start();

        assertThat(new String(jvm.getInputStream().readAllBytes(), UTF_8).lines())
                .filteredOn(line -> !line.startsWith("WARNING"))
                .containsExactly("done");
    }

    static final class Initialiser {
        private Initialiser() {}

        public static void main(String[] names) throws ClassNotFoundException {
            for (String name : names) {
                try {
                    Class.forName(name);
                } catch (LinkageError error) {
                    Throwable cause = error.getCause() == null ? error : error.getCause();
                    // The reactor loads the native code, before any class that uses it is reached.
                    if (!Arrays.toString(cause.getStackTrace()).contains("JffiLoader")) {
                        System.out.println(name + ": " + cause);
                    }
                }
            }
            System.out.println("done");
        }
    }
}
