package io.rdmasock.testapps.apps;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.ObjectName;

/** An {@link Exchange} between two gates. With {@code bean=NAME} it then prints that bean's {@code attribute}. */
public final class DelayedExchange {
    private DelayedExchange() {}

    public static void main(String[] arguments) throws IOException, InterruptedException, JMException {
        Options options = new Options(arguments);
        Gate.pass(options, "started");
        Exchange.main(arguments);
        Gate.pass(options, "exchanged");
        if (options.has("bean")) {
            MBeanServer server = ManagementFactory.getPlatformMBeanServer();
            ObjectName name = new ObjectName(options.text("bean", ""));
            for (int i = 0; i < 3000 && !server.isRegistered(name); i++) {
                Thread.sleep(20);
            }
            System.out.println("attribute " + server.getAttribute(name, options.text("attribute", "")));
        }
    }
}
