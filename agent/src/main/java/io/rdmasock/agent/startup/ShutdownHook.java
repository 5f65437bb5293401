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
            privileged(engine::exit);
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        try {
            if (report != null) {
                privileged(() -> Report.write(report, version, engine.totals()));
            }
            if (metrics != null) {
                privileged(metrics::remove);
            }
        } catch (Throwable error) {
            InternalErrors.record(error);
        }
        privileged(Log::flush);
    }

    /** Under a security manager the code that called System.exit is on the stack. */
    @SuppressWarnings("removal")
    private static void privileged(Runnable work) {
        AccessController.doPrivileged(new PrivilegedAction<Boolean>() {
            @Override
            public Boolean run() {
                work.run();
                return true;
            }
        });
    }
}
