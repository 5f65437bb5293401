package io.rdmasock.agent.startup;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.rdmasock.core.link.verbs.RdmaHost;
import io.rdmasock.core.wire.LinkRefusedException;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Loads and initialises the classes that a data path can reach. Loading a class takes heap and stack, and a class whose
 * initialiser has failed once can never be used, so neither may be left to a read or a write.
 *
 * <p>The build makes the list (see {@code PreloadLists}). Classes of the JDK and of libraries are loaded but not
 * initialised, which is enough for the JVM to resolve them later without calling the class loader.
 *
 * <p>Owned by the reactor.
 */
final class Preloader {

    /** The JVM allocates a string constant at its first use, unless an equal string is interned and still reachable. */
    private final List<String> internedStrings = new ArrayList<>();

    void run() throws IOException, ClassNotFoundException {
        load(hasRdmaDevice() ? "preload-rdma" : "preload-shm");
    }

    /** Only once the hooks for Netty are active. */
    void runForNetty() throws IOException, ClassNotFoundException {
        load("preload-netty");
    }

    private void load(String resource) throws IOException, ClassNotFoundException {
        ClassLoader loader = Preloader.class.getClassLoader();
        String list;
        try (InputStream in = requireNonNull(loader.getResourceAsStream(resource))) {
            list = new String(in.readAllBytes(), UTF_8);
        }
        for (String entry : list.split("\0", -1)) {
            if (entry.charAt(0) == 'S') {
                internedStrings.add(entry.substring(1).intern());
            } else {
                Class.forName(entry.substring(1), entry.charAt(0) == 'I', loader);
            }
        }
    }

    private static boolean hasRdmaDevice() {
        try {
            return !RdmaHost.devices().isEmpty() && RdmaHost.missingLibrary() == null;
        } catch (LinkRefusedException noDevice) {
            return false;
        }
    }
}
