package io.rdmasock.testapps.apps.products.epoll;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs {@link EpollScenarios} twice, each time with a Netty of its own whose loader shares only {@code java.*}. */
public final class IsolatedNetty {
    private IsolatedNetty() {}

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        List<URL> classPath = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":", -1)) {
            classPath.add(Path.of(entry).toUri().toURL());
        }
        for (int copy = 0; copy < 2; copy++) {
            // Netty's threads load classes until the JVM ends, so the loader stays open.
            new URLClassLoader(classPath.toArray(URL[]::new), new BootDelegation())
                    .loadClass(EpollScenarios.class.getName())
                    .getMethod("main", String[].class)
                    .invoke(null, (Object) arguments);
        }
    }

    /** As an OSGi framework does, it hides the JDK's internal packages, except those that Netty and reflection need. */
    private static final class BootDelegation extends ClassLoader {
        BootDelegation() {
            super(getPlatformClassLoader());
        }

        @Override
        protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (!name.matches(
                    "(javax?|sun\\.misc|jdk\\.internal\\.reflect|jdk\\.jfr)\\..*|sun.nio.ch.FileChannelImpl")) {
                throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
        }
    }
}
