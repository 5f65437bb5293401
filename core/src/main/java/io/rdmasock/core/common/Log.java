package io.rdmasock.core.common;

import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The agent's only output: lines on standard error or in the log file, past any logging that the application sets up.
 * Safe for any thread. In a JVM with an agent, no call but {@link #flush} waits for the output.
 */
public final class Log {
    /** From the most severe. */
    public enum Level {
        ERROR,
        WARNING,
        INFO,
        DEBUG
    }

    private static final Map<String, Warning> BY_TOPIC = new ConcurrentHashMap<>();
    private static final Queue<LogWriter.Line> NOTICES = new ConcurrentLinkedQueue<>();
    private static volatile LogOutput output = new LogOutput(null, Level.INFO);
    private static volatile boolean holdsNotices;

    /** Null in a JVM without an agent, such as a command's. There each caller writes its own line. */
    private static volatile @Nullable LogWriter writer;

    private record Warning(String text, AtomicLong count) {}

    private Log() {}

    /** Takes the pattern of the file's name, or null for standard error. */
    public static void configure(@Nullable String file, Level level) {
        output = new LogOutput(file, level);
    }

    /** Allocates nothing. */
    public static boolean takes(Level level) {
        return output.takes(level);
    }

    /** A warning. */
    public static void line(String text) {
        line(Level.WARNING, text);
    }

    public static void info(String text) {
        line(Level.INFO, text);
    }

    public static void line(Level level, String text) {
        if (takes(level)) {
            write(new LogWriter.Line(output, level, text));
        }
    }

    /** A line that is of no interest in a JVM without selected sockets. It waits while such lines are held. */
    public static synchronized void notice(Level level, String text) {
        if (!holdsNotices) {
            line(level, text);
        } else if (takes(level)) {
            NOTICES.add(new LogWriter.Line(output, level, text));
        }
    }

    public static void holdNotices() {
        holdsNotices = true;
    }

    public static void releaseNotices() {
        if (holdsNotices) {
            writeNotices();
        }
    }

    private static synchronized void writeNotices() {
        for (LogWriter.Line next = NOTICES.peek(); next != null; next = NOTICES.peek()) {
            write(next);
            NOTICES.remove();
        }
        holdsNotices = false;
    }

    /** Says only the first thing on each topic; the report has the counts. */
    public static void once(String topic, String text) {
        once(Level.WARNING, topic, text);
    }

    static void once(Level level, String topic, String text) {
        Warning earlier = BY_TOPIC.putIfAbsent(topic, new Warning(text, new AtomicLong(1)));
        if (earlier == null) {
            line(level, text);
        } else {
            earlier.count().incrementAndGet();
        }
    }

    private static void write(LogWriter.Line line) {
        LogWriter current = writer;
        if (current == null) {
            line.write();
        } else {
            current.add(line);
        }
    }

    /** From now on a thread of the log's own writes the lines. It keeps the caller's permissions. */
    public static synchronized void startWriter() {
        if (writer == null) {
            writer = LogWriter.start();
        }
    }

    /** Leaves no thread behind in a JVM whose agent has not started. */
    public static synchronized void stopWriter() {
        LogWriter current = writer;
        if (current != null) {
            current.stop();
            writer = null;
        }
    }

    /** Gives the lines so far up to a second to be written. Only for start-up and exit. */
    public static void flush() {
        LogWriter current = writer;
        if (current != null) {
            current.flush();
        }
    }

    /** How many lines the output was too slow for, or has refused. */
    public static long lostLines() {
        LogWriter current = writer;
        return current == null ? 0 : current.lost();
    }

    /** Each warning that was said, and how often its topic came up. */
    public static Map<String, Long> warnings() {
        Map<String, Long> counts = new TreeMap<>();
        for (Warning warning : BY_TOPIC.values()) {
            counts.put(warning.text(), warning.count().get());
        }
        return counts;
    }

    /** A line on standard error, without the agent's name in front. */
    public static void bare(String text) {
        write(new LogWriter.Line(LogOutput.BARE, Level.ERROR, text));
    }

    /** Text from a peer or a file must not start lines or steer the terminal. */
    public static String printable(String text) {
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
