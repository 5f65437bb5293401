package io.rdmasock.core.common;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;

/** How this JVM was started. Finding that out initialises no part of the JDK that reads a property. */
public final class OwnProcess {
    private static final String AGENT_FLAG = "-javaagent:";

    private OwnProcess() {}

    /** On JDK 25, System.getenv fixes {@code jdk.lang.Process.launchMechanism}, so the kernel's copy is read. */
    public static Map<String, String> environment() {
        // A program that embeds the JVM may have changed its environment since the kernel made that copy.
        if (!"SUN_STANDARD".equals(System.getProperty("sun.java.launcher"))) {
            return System.getenv();
        }
        Map<String, String> variables = new HashMap<>();
        try {
            for (String entry : strings("/proc/self/environ")) {
                int sign = entry.indexOf('=');
                if (sign > 0) {
                    variables.putIfAbsent(entry.substring(0, sign), entry.substring(sign + 1));
                }
            }
            return variables;
        } catch (IOException withoutProc) {
            return System.getenv();
        }
    }

    /** Not by ProcessHandle, whose start fixes properties of the JDK's. */
    public static long id() {
        try {
            return Long.parseLong(new File("/proc/self").getCanonicalFile().getName());
        } catch (IOException | NumberFormatException withoutProc) {
            return ProcessHandle.current().pid();
        }
    }

    /** Replaces {@code %p} with the process id, and makes the file's folder. */
    public static File fileToWrite(String pattern) {
        File file = new File(pattern.replace("%p", Long.toString(id()))).getAbsoluteFile();
        File folder = file.getParentFile();
        if (folder != null) {
            folder.mkdirs();
        }
        return file;
    }

    /** False if the flag came in another way, such as JAVA_TOOL_OPTIONS. */
    public static boolean commandLineNamesAgent(File jar) {
        try {
            for (String argument : strings("/proc/self/cmdline")) {
                if (argument.startsWith(AGENT_FLAG)) {
                    File named =
                            new File(argument.substring(AGENT_FLAG.length()).split("=", 2)[0]);
                    if (named.getCanonicalFile().equals(jar.getCanonicalFile())) {
                        return true;
                    }
                }
            }
            return false;
        } catch (IOException withoutProc) {
            return false;
        }
    }

    /** Whether this is javac, jps or another of the JDK's tools. Only their launchers set both properties. */
    public static boolean isJdkTool() {
        return System.getProperty("application.home") != null && System.getProperty("jdk.module.main") != null;
    }

    static String[] strings(String file) throws IOException {
        return textOf(new File(file)).split("\0", -1);
    }

    /** Reads one of the kernel's files without starting {@code java.nio.file}. */
    public static String textOf(File file) throws IOException {
        try (InputStream in = new FileInputStream(file)) {
            return new String(in.readAllBytes(), System.getProperty("sun.jnu.encoding", "UTF-8"));
        }
    }
}
