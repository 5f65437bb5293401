package io.rdmasock.core.common;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Writes the log on a thread of its own, because a pipe, a terminal or a disk can block for any time. Lines that find
 * no room are dropped, and the log says how many where they would have stood.
 *
 * <p>Guarded by itself. Nothing is written while the monitor is held.
 */
final class LogWriter implements Runnable {
    static final int MAX_WAITING_CHARS = 1 << 20;

    /** The rest is kept for the lines that matter more. */
    private static final int MAX_WAITING_DEBUG_CHARS = MAX_WAITING_CHARS / 4 * 3;

    private static final long PATIENCE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** Where a line goes. */
    interface Destination {
        /** May block. Returns false if the line is lost. */
        boolean write(Log.Level level, long epochMillis, String text);
    }

    /** @param reportsLost how many lost lines this one tells of, or 0 for an ordinary line */
    record Line(Destination destination, Log.Level level, long epochMillis, String text, long reportsLost) {
        Line(Destination destination, Log.Level level, String text) {
            this(destination, level, System.currentTimeMillis(), text, 0);
        }

        boolean write() {
            return destination.write(level, epochMillis, text);
        }
    }

    /** A line stays here until its write has returned. */
    private final Queue<Line> waiting = new ConcurrentLinkedQueue<>();

    private int waitingChars;
    private long writingSince = Clock.NEVER;
    private long lost;
    private long lostAndUnsaid;
    private boolean isStopping;

    private LogWriter() {}

    /** The thread has the caller's permissions, and sleeps while there is nothing to write. */
    static LogWriter start() {
        LogWriter writer = new LogWriter();
        Thread thread = new Thread(null, writer, "rdma-sock-log", 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(LogWriter.class.getClassLoader());
        thread.start();
        return writer;
    }

    synchronized void add(Line line) {
        int room = line.level() == Log.Level.DEBUG ? MAX_WAITING_DEBUG_CHARS : MAX_WAITING_CHARS;
        if (line.text().length() > room - waitingChars) {
            countLoss();
        } else {
            sayLosses(line.destination());
            enqueue(line);
        }
    }

    synchronized long lost() {
        return lost;
    }

    /** Waits until all lines are written, but for a second at most, and not for a write that has taken that long. */
    synchronized void flush() {
        long deadline = Math.min(Clock.now(), writingSince) + PATIENCE_NANOS;
        boolean wasInterrupted = false;
        while (!waiting.isEmpty() && Clock.now() < deadline) {
            try {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - Clock.now());
            } catch (InterruptedException e) {
                wasInterrupted = true;
            }
        }
        if (wasInterrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The thread ends when it has written what waits. */
    synchronized void stop() {
        isStopping = true;
        notifyAll();
    }

    @Override
    public void run() {
        while (true) {
            try {
                Line line = awaitLine();
                if (line == null) {
                    return;
                }
                finish(line, tryWrite(line));
            } catch (InterruptedException | VirtualMachineError passing) {
                // An application may interrupt every thread. With a full heap, the line is tried again.
                LockSupport.parkNanos(RETRY_NANOS);
            }
        }
    }

    private static boolean tryWrite(Line line) {
        try {
            return line.write();
        } catch (RuntimeException | LinkageError lasting) {
            return false;
        }
    }

    private synchronized @Nullable Line awaitLine() throws InterruptedException {
        while (waiting.isEmpty() && !isStopping) {
            wait();
        }
        writingSince = Clock.now();
        return waiting.peek();
    }

    private synchronized void finish(Line line, boolean isWritten) {
        waiting.remove();
        waitingChars -= line.text().length();
        writingSince = Clock.NEVER;
        notifyAll();
        if (!isWritten && line.reportsLost() > 0) {
            lostAndUnsaid += line.reportsLost();
        } else if (!isWritten) {
            countLoss();
        } else if (waiting.isEmpty()) {
            sayLosses(line.destination());
        }
    }

    private void countLoss() {
        lost++;
        lostAndUnsaid++;
    }

    private void sayLosses(Destination destination) {
        if (lostAndUnsaid > 0) {
            String text = lostAndUnsaid + " lines are missing here, because the log did not take them";
            enqueue(new Line(destination, Log.Level.WARNING, System.currentTimeMillis(), text, lostAndUnsaid));
            lostAndUnsaid = 0;
        }
    }

    private void enqueue(Line line) {
        waiting.add(line);
        waitingChars += line.text().length();
        notifyAll();
    }
}
