package io.rdmasock.agent.boot;

import java.io.File;
import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.security.AccessController;
import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;
import org.jspecify.annotations.Nullable;

/** Loads the agent and starts it. Public, since under a security manager its class loader is not the launcher's. */
@SuppressWarnings("removal")
public final class Startup {
    private static final String AGENT = "io.rdmasock.agent.startup.Agent";

    private Startup() {}

    /** Returns false if nothing has been changed, so that an attach may be tried again. */
    public static boolean startAgent(
            File jar, @Nullable String argument, Instrumentation instrumentation, boolean isAttached)
            throws PrivilegedActionException {
        // On the boot path this method is privileged, so only the JVM's call of premain may reach it.
        if (instrumentation.getClass().getModule() != Instrumentation.class.getModule()) {
            throw new SecurityException("not the JVM's instrumentation");
        }
        return AccessController.doPrivileged(new PrivilegedExceptionAction<Boolean>() {
            @Override
            public Boolean run() throws IOException, ReflectiveOperationException {
                IsolatedLoader loader = new IsolatedLoader(jar, instrumentation, false);
                return (Boolean) Class.forName(AGENT, true, loader)
                        .getMethod(
                                "start", File.class, String.class, Instrumentation.class, String.class, boolean.class)
                        .invoke(null, jar, argument, instrumentation, loader.version(), isAttached);
            }
        });
    }
}
