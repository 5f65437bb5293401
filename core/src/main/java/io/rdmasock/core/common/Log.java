package io.rdmasock.core.common;

import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The agent's only output: lines on standard error or in the log file, past any logging that the application sets up. */
public final class Log {
    /** From the most severe. */
    public enum Level {
        ERROR,
        WARNING,
        INFO,
        DEBUG
    }

    private record Message(Level level, long epochMillis, String text) {
        Message(Level level, String text) {
            this(level, System.currentTimeMillis(), text);
        }
    }

    private static final Map<String, Warning> BY_TOPIC = new ConcurrentHashMap<>();
    private static final Queue<Message> UNWRITTEN = new ConcurrentLinkedQueue<>();
    private static final Queue<Message> NOTICES = new ConcurrentLinkedQueue<>();
    private static volatile LogOutput output = new LogOutput(null, Level.INFO);
    private static volatile boolean holdsNotices;

    /** Asks another thread to call {@link #flush}. */
    private static volatile @Nullable Runnable flushSoon;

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

    /** A warning that is written at once. */
    public static void line(String text) {
        line(Level.WARNING, text);
    }

    public static void info(String text) {
        line(Level.INFO, text);
    }

    public static void line(Level level, String text) {
        output.write(level, System.currentTimeMillis(), text);
    }

    /** A line that is of no interest in a JVM without selected sockets. It is written at once, unless such lines are held. */
    public static void notice(Level level, String text) {
        NOTICES.add(new Message(level, text));
        flush();
    }

    public static void holdNotices() {
        holdsNotices = true;
    }

    /** Allocates nothing once warnings are deferred. */
    public static void releaseNotices() {
        if (holdsNotices) {
            holdsNotices = false;
            requestFlush();
        }
    }

    /** Says only the first thing on each topic; the report has the counts. */
    public static void once(String topic, String text) {
        once(Level.WARNING, topic, text);
    }

    static void once(Level level, String topic, String text) {
        Warning earlier = BY_TOPIC.putIfAbsent(topic, new Warning(text, new AtomicLong(1)));
        if (earlier == null) {
            UNWRITTEN.add(new Message(level, text));
            requestFlush();
        } else {
            earlier.count().incrementAndGet();
        }
    }

    private static void requestFlush() {
        Runnable deferral = flushSoon;
        if (deferral == null) {
            flush();
        } else {
            deferral.run();
        }
    }

    /** From now on warnings wait for {@link #flush}. Standard error can block, and a non-blocking call must not. */
    public static void deferWarnings(Runnable requestFlush) {
        flushSoon = requestFlush;
    }

    public static synchronized void flush() {
        if (!holdsNotices) {
            write(NOTICES);
        }
        write(UNWRITTEN);
    }

    private static void write(Queue<Message> messages) {
        for (Message next = messages.peek(); next != null; next = messages.peek()) {
            output.write(next.level(), next.epochMillis(), next.text());
            messages.remove();
        }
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
        LogOutput.writeToStderr(text);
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
