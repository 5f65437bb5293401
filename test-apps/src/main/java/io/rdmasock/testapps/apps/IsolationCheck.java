package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.stream.Stream;
import javax.management.JMException;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;

/** Runs an {@link Exchange}, and then prints whether logging, JMX and the class path are as without the agent. */
public final class IsolationCheck {
    /** A log manager that takes effect only if nothing has started java.util.logging before. */
    public static final class OwnLogManager extends java.util.logging.LogManager {}

    private IsolationCheck() {}

    /** Sets a security manager in its main method. */
    public static final class Guarded {
        private Guarded() {}

        @SuppressWarnings("removal")
        public static void main(String[] arguments) throws IOException {
            System.setSecurityManager(new SecurityManager());
            Exchange.main(arguments);
        }
    }

    public static void main(String[] arguments) throws IOException, JMException, InterruptedException {
        Exchange.main(arguments);
        System.setProperty("java.util.logging.manager", OwnLogManager.class.getName());
        System.out.println("logManager "
                + java.util.logging.LogManager.getLogManager().getClass().getSimpleName());
        System.out.println(
                "beanServers " + MBeanServerFactory.findMBeanServer(null).size());
        System.out.println("visible "
                + Stream.of("jnr.ffi.Runtime", "picocli.CommandLine", "io.rdmasock.core.config.Config")
                        .filter(name -> ClassLoader.getSystemResource(name.replace('.', '/') + ".class") != null)
                        .toList());
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        ObjectName name = new ObjectName(new Options(arguments).text("bean", ""));
        for (int i = 0; i < 1000 && !server.isRegistered(name); i++) {
            Thread.sleep(20);
        }
        for (MBeanAttributeInfo info : server.getMBeanInfo(name).getAttributes()) {
            System.out.println(info.getName() + " " + server.getAttribute(name, info.getName()));
        }
    }
}
