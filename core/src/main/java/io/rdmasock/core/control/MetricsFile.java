package io.rdmasock.core.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.common.OwnProcess;
import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Keeps the file that the {@code metrics} setting names current. It has a thread of its own, because a disk can block.
 * Guarded by itself.
 */
public final class MetricsFile implements Runnable {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(5);

    /** A JVM that ends sooner, such as one of the JDK's tools, writes nothing. */
    private static final long FIRST_NANOS = TimeUnit.SECONDS.toNanos(2);

    private final AgentStatus status;
    private final String pattern;
    private boolean isWritten;
    private boolean isRemoved;

    private MetricsFile(AgentStatus status, String pattern) {
        this.status = status;
        this.pattern = pattern;
    }

    public static MetricsFile start(AgentStatus status, String pattern) {
        MetricsFile file = new MetricsFile(status, pattern);
        Thread thread = new Thread(null, file, "rdma-sock-metrics", 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(MetricsFile.class.getClassLoader());
        thread.start();
        return file;
    }

    @Override
    public void run() {
        for (long pause = FIRST_NANOS; ; pause = PERIOD_NANOS) {
            // An application that interrupts every thread must not make this one spin.
            Thread.interrupted();
            LockSupport.parkNanos(pause);
            try {
                update();
            } catch (Throwable error) {
                if (!InternalErrors.record(error)) {
                    return;
                }
            }
        }
    }

    private void update() {
        try {
            write(Metrics.text(Map.of(OwnProcess.id(), Metrics.of(status))));
        } catch (IOException e) {
            Log.once("metrics", "can't write the metrics: " + e.getMessage());
        }
    }

    /** A collector never sees half a file. */
    private synchronized void write(String text) throws IOException {
        if (isRemoved) {
            return;
        }
        File file = OwnProcess.fileToWrite(pattern);
        File next = new File(file + "." + OwnProcess.id() + ".new");
        try (OutputStream out = new FileOutputStream(next)) {
            out.write(text.getBytes(UTF_8));
        }
        if (!next.renameTo(file)) {
            next.delete();
            throw new IOException(file + " can't be replaced");
        }
        isWritten = true;
    }

    /** A collector would go on reporting the figures of a process that has ended. */
    public synchronized void remove() {
        isRemoved = true;
        if (isWritten) {
            OwnProcess.fileToWrite(pattern).delete();
        }
    }
}
