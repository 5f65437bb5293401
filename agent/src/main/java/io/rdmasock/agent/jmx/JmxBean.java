package io.rdmasock.agent.jmx;

import io.rdmasock.core.common.InternalErrors;
import io.rdmasock.core.control.AgentStatus;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The agent's totals as the bean {@code io.rdmasock:type=Agent}. */
public final class JmxBean {
    /** This class is loaded when the platform's bean server is made, and rarely otherwise. */
    private static final String LOADED_WITH_SERVER = "javax/management/StandardEmitterMBean";

    /** If this class is loaded already, an agent that ran before this one has made the server. */
    private static final String SERVER_FACTORY = "javax/management/MBeanServerFactory";

    private JmxBean() {}

    /** Registers the bean once other code has made the platform's bean server. Making the server here would start
     * java.util.logging before the application has configured it. */
    public static void registerWithPlatformServer(AgentStatus status, Instrumentation instrumentation) {
        Watcher watcher = new Watcher(status, instrumentation);
        instrumentation.addTransformer(watcher);
        try {
            // The watcher sees this load unless the class was loaded before. Asking the JVM for its list of loaded
            // classes would make -Xcheck:jni print a warning.
            Class.forName(SERVER_FACTORY.replace('/', '.'), false, null);
            if (!watcher.sawFactoryLoad) {
                watcher.startRegistration();
            }
        } catch (ClassNotFoundException withoutManagement) {
            instrumentation.removeTransformer(watcher);
        }
    }

    private static final class Watcher implements ClassFileTransformer, Runnable {
        private final AgentStatus status;
        private final Instrumentation instrumentation;
        private final AtomicBoolean started = new AtomicBoolean();
        /**
         * Made at start-up, so that it has the agent's permissions. Not the reactor, since it blocks until the server
         * is made.
         */
        private final Thread thread = new Thread(null, this, "rdma-sock-jmx", 0, false);

        private volatile boolean sawFactoryLoad;

        Watcher(AgentStatus status, Instrumentation instrumentation) {
            this.status = status;
            this.instrumentation = instrumentation;
            thread.setDaemon(true);
        }

        @Override
        public byte @Nullable [] transform(
                @Nullable ClassLoader loader,
                @Nullable String className,
                @Nullable Class<?> redefined,
                @Nullable ProtectionDomain domain,
                byte[] classFile) {
            if (LOADED_WITH_SERVER.equals(className)) {
                startRegistration();
            } else if (SERVER_FACTORY.equals(className)) {
                sawFactoryLoad = true;
            }
            return null;
        }

        void startRegistration() {
            if (!started.getAndSet(true)) {
                try {
                    thread.start();
                } catch (OutOfMemoryError | SecurityException noThread) {
                    // The JVM would drop it without a word.
                    InternalErrors.record(noThread);
                }
            }
        }

        @Override
        public void run() {
            instrumentation.removeTransformer(this);
            TotalsBean.register(status);
        }
    }
}
