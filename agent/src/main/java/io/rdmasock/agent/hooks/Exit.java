package io.rdmasock.agent.hooks;

import io.rdmasock.core.connection.Engine;
import io.rdmasock.core.stats.Report;
import java.security.AccessController;
import java.security.PrivilegedAction;
import org.jspecify.annotations.Nullable;

/** The JVM's last act: it flushes the connections and writes the report. */
record Exit(Engine engine, @Nullable String report, String version) implements Runnable {
    /** Privileged, since under a security manager the code that called System.exit is on the stack. */
    @Override
    @SuppressWarnings("removal")
    public void run() {
        engine.exit();
        if (report != null) {
            AccessController.doPrivileged((PrivilegedAction<Boolean>) () -> {
                Report.write(report, version, engine.totals());
                return true;
            });
        }
    }
}
