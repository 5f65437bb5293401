package io.rdmasock.core.stats;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The agent's only output: lines on the process's standard error, past any logging that the application sets up. */
public final class Log {
    private static final FileOutputStream STDERR = new FileOutputStream(FileDescriptor.err);
    private static final Set<String> TOPICS_SAID = ConcurrentHashMap.newKeySet();

    private Log() {}

    public static void line(String text) {
        bare("rdma-sock: " + text);
    }

    /** Says only the first thing on each topic; the report has the counts. */
    public static void once(String topic, String text) {
        if (TOPICS_SAID.add(topic)) {
            line(text);
        }
    }

    /** A line without the agent's name in front. */
    public static void bare(String text) {
        try {
            STDERR.write((printable(text) + "\n").getBytes(UTF_8));
        } catch (IOException closed) {
            // There is nowhere else to say it.
        }
    }

    /** Text from a peer or a file must not start lines or steer the terminal. */
    static String printable(String text) {
        StringBuilder safe = new StringBuilder();
        for (int i = 0; i < text.length(); i++) {
            char next = text.charAt(i);
            int type = Character.getType(next);
            boolean steers = type == Character.CONTROL
                    || type == Character.FORMAT
                    || type == Character.LINE_SEPARATOR
                    || type == Character.PARAGRAPH_SEPARATOR;
            safe.append(steers ? '?' : next);
        }
        return safe.toString();
    }
}
