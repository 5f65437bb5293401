package io.rdmasock.agent.hooks;

import io.rdmasock.core.control.Overview;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** The agent's totals as the bean {@code io.rdmasock:type=Agent}. */
final class JmxBean {
    /** Loaded when the platform's bean server is made, and hardly otherwise. */
    private static final String SIGN_OF_SERVER = "javax/management/StandardEmitterMBean";

    /** If this is loaded already, an agent that ran before this one has made the server. */
    private static final String SIGN_OF_EARLIER_SERVER = "javax/management/MBeanServerFactory";

    private JmxBean() {}

    /** Waits for somebody else to make that server, since making it starts logging and fixes its set-up. */
    static void registerWithPlatformServer(Overview overview, Instrumentation instrumentation) {
        Watcher watcher = new Watcher(overview, instrumentation);
        instrumentation.addTransformer(watcher);
        try {
            // Not the JVM's list of loaded classes, for which -Xcheck:jni prints a warning.
            Class.forName(SIGN_OF_EARLIER_SERVER.replace('/', '.'), false, null);
            if (!watcher.sawFactoryLoad) {
                watcher.fire();
            }
        } catch (ClassNotFoundException withoutManagement) {
            instrumentation.removeTransformer(watcher);
        }
    }

    private static final class Watcher implements ClassFileTransformer, Runnable {
        private final Overview overview;
        private final Instrumentation instrumentation;
        private final AtomicBoolean fired = new AtomicBoolean();
        /** Made at start-up, so that it has the agent's rights; and its own, since it waits for the server's maker. */
        private final Thread thread = new Thread(null, this, "rdma-sock-jmx", 0, false);

        private volatile boolean sawFactoryLoad;

        Watcher(Overview overview, Instrumentation instrumentation) {
            this.overview = overview;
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
            if (SIGN_OF_SERVER.equals(className)) {
                fire();
            } else if (SIGN_OF_EARLIER_SERVER.equals(className)) {
                sawFactoryLoad = true;
            }
            return null;
        }

        void fire() {
            if (!fired.getAndSet(true)) {
                thread.start();
            }
        }

        @Override
        public void run() {
            instrumentation.removeTransformer(this);
            TotalsBean.register(overview);
        }
    }
}
