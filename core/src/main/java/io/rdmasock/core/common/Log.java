package io.rdmasock.core.common;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The agent's only output: lines on the process's standard error, past any logging that the application sets up. */
public final class Log {
    private static final FileOutputStream STDERR = new FileOutputStream(FileDescriptor.err);
    private static final Map<String, Warning> BY_TOPIC = new ConcurrentHashMap<>();

    private static final Queue<String> UNWRITTEN = new ConcurrentLinkedQueue<>();

    private static final Queue<String> NOTICES = new ConcurrentLinkedQueue<>();
    private static volatile boolean holdsNotices;

    /** Asks another thread to call {@link #flush}. */
    private static volatile @Nullable Runnable flushSoon;

    private record Warning(String text, AtomicLong count) {}

    private Log() {}

    public static void line(String text) {
        bare("rdma-sock: " + text);
    }

    /** A line that is of no interest in a JVM without selected sockets. It is written at once, unless such lines are held. */
    public static void notice(String text) {
        NOTICES.add(text);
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
        Warning earlier = BY_TOPIC.putIfAbsent(topic, new Warning(text, new AtomicLong(1)));
        if (earlier == null) {
            UNWRITTEN.add(text);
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

    private static void write(Queue<String> lines) {
        for (String text = lines.peek(); text != null; text = lines.peek()) {
            line(text);
            lines.remove();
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

    /** A line without the agent's name in front. */
    public static void bare(String text) {
        try {
            STDERR.write((printable(text) + "\n").getBytes(UTF_8));
        } catch (IOException closed) {
            // There is nowhere else to say it.
        }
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
