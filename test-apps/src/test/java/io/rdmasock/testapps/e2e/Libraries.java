package io.rdmasock.testapps.e2e;

import io.rdmasock.testapps.harness.Jvm;
import io.rdmasock.testapps.harness.Project;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Class paths that replace the module's own. Each is a module of {@code test-apps/libraries}, which the "products"
 * profile resolves, and each has Netty's epoll transport.
 */
enum Libraries {
    NETTY_4_1("netty-4.1"),
    NETTY_4_1_30("netty-4.1.30"),
    NETTY_4_1_68("netty-4.1.68"),
    NETTY_4_2("netty-4.2"),
    NETTY_IO_URING("netty-io-uring"),
    NETTY_SUITE_4_1("netty-suite-4.1"),
    NETTY_SUITE_4_2("netty-suite-4.2"),
    GRPC("grpc"),
    LETTUCE("lettuce"),
    REACTOR_NETTY("reactor-netty"),
    /** Only with the "full" profile too. */
    SPARK("spark"),
    VERTX("vertx");

    private final String module;

    Libraries(String module) {
        this.module = module;
    }

    /** Finds a program without linking it, which would need libraries that this JVM lacks. */
    static Class<?> program(String name) throws ClassNotFoundException {
        return Class.forName("io.rdmasock.testapps.apps.products." + name, false, Libraries.class.getClassLoader());
    }

    /** Gives the JVM the programs of test-apps and these libraries. The last {@code -cp} of a command wins. */
    Jvm on(Jvm jvm) {
        Path jars = Project.ROOT.resolve("test-apps/target/libraries").resolve(module);
        try {
            return jvm.flags("-cp", Project.locationOf(Project.class) + ":" + Files.readString(jars));
        } catch (IOException e) {
            throw new UncheckedIOException("there is no class path for " + module + "; build with -Pproducts", e);
        }
    }
}
