package io.rdmasock.agent.startup;

import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.common.Log;
import io.rdmasock.core.engine.Engine;
import io.rdmasock.core.metrics.Report;
import java.security.AccessController;
import java.security.PrivilegedAction;
import org.jspecify.annotations.Nullable;

/** Flushes the connections and then writes the report, after the application's own shutdown hooks have ended. */
record ShutdownHook(Engine engine, @Nullable String report, String version) implements Runnable {
    /** Each step runs even if the other fails. The JVM would drop a throwable from here without a word. */
    @Override
    public void run() {
        try {
            engine.exit();
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        try {
            if (report != null) {
                writeReport(report);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        Log.flush();
    }

    /** Privileged, since under a security manager the code that called System.exit is on the stack. */
    @SuppressWarnings("removal")
    private void writeReport(String file) {
        AccessController.doPrivileged((PrivilegedAction<Boolean>) () -> {
            Report.write(file, version, engine.totals());
            return true;
        });
    }
}
