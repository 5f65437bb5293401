package io.rdmasock.testapps.harness;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;

/**
 * Lets a client's JVM and agent start before the server's port is known. Its arguments are the client's main class and
 * that class's arguments. It calls that class once the port is in a file in its folder.
 */
public final class EarlyClient {
    private static final String PORT_FILE = "server-port";
    private static final int POLL_MILLIS = 100;
    private static final int MAX_POLLS = 6000;

    private EarlyClient() {}

    static void release(Child client, String port) throws IOException {
        Path written = Files.writeString(client.folder().resolve(PORT_FILE + ".new"), port);
        Files.move(written, client.folder().resolve(PORT_FILE), StandardCopyOption.ATOMIC_MOVE);
    }

    public static void main(String[] arguments) throws Throwable {
        Path file = Path.of(PORT_FILE);
        for (int poll = 0; poll < MAX_POLLS && !Files.exists(file); poll++) {
            Thread.sleep(POLL_MILLIS);
        }
        String[] forClient = Arrays.copyOfRange(arguments, 1, arguments.length + 1);
        forClient[forClient.length - 1] = "port=".concat(Files.readString(file));
        MethodHandles.publicLookup()
                .findStatic(Class.forName(arguments[0]), "main", MethodType.methodType(void.class, String[].class))
                .invokeExact(forClient);
    }
}
