package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The kernel's count of the bytes that loopback has carried. */
public final class Loopback {
    private static final Pattern LINE = Pattern.compile("(?m)^\\s*lo:\\s*(\\d+)");

    private Loopback() {}

    /** Reads the count in the network namespace of a process, which is a process id or "self". */
    public static long bytes(String process) throws IOException {
        Matcher line = LINE.matcher(Files.readString(Path.of("/proc", process, "net/dev")));
        if (!line.find()) {
            throw new IOException("there is no loopback interface");
        }
        return Long.parseLong(line.group(1));
    }
}
