package io.rdmasock.agent.startup;

import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.control.MetricsFile;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.Report;
import java.security.AccessController;
import java.security.PrivilegedAction;
import org.jspecify.annotations.Nullable;

/** Flushes the connections and then writes the report, after the application's own shutdown hooks have ended. */
record ShutdownHook(
        Engine engine, @Nullable String report, @Nullable MetricsFile metrics, String version) implements Runnable {
    /** Each step runs even if the other fails. The JVM would drop a throwable from here without a word. */
    @Override
    public void run() {
        try {
            engine.exit();
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        try {
            finishFiles();
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        Log.flush();
    }

    /** Privileged, since under a security manager the code that called System.exit is on the stack. */
    @SuppressWarnings("removal")
    private void finishFiles() {
        AccessController.doPrivileged((PrivilegedAction<Boolean>) () -> {
            engine.removeSocketFiles();
            if (metrics != null) {
                metrics.remove();
            }
            if (report != null) {
                Report.write(report, version, engine.totals());
            }
            return true;
        });
    }
}
