package io.rdmasock.agent;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The rules of docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses PRODUCT = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("io.rdmasock");

    private static void forbid(String from, String... to) {
        noClasses()
                .that()
                .resideInAPackage(from)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(to)
                .check(PRODUCT);
    }

    private static void confine(String used, String... users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(users)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(used)
                .check(PRODUCT);
    }

    /** The packages of docs/architecture.md, from the top. Those in one row may not use each other. */
    private static final List<List<String>> ORDER = Stream.of(
                    "agent.boot agent.cli agent.build",
                    "agent.startup",
                    "agent.jmx agent.jfr",
                    "agent.netty",
                    "agent.epoll",
                    "agent.socket",
                    "agent.rewrite",
                    "core.control",
                    "core.engine",
                    "core.setup",
                    "core.connection",
                    "core.link.verbs core.link.shm",
                    "core.link.driver",
                    "core.link.pipe core.link.pump",
                    "core.wait",
                    "core.loop",
                    "core.protocol",
                    "core.link",
                    "core.config",
                    "core.metrics",
                    "core.wire",
                    "core.common",
                    "bindings.verbs",
                    "bindings.libc",
                    "quiet")
            .map(row -> Stream.of(row.split(" ", -1))
                    .map(name -> "io.rdmasock." + name)
                    .toList())
            .toList();

    @Test
    void everyPackageHasItsPlaceInTheOrder() {
        classes()
                .should()
                .resideInAnyPackage(ORDER.stream().flatMap(List::stream).toArray(String[]::new))
                .check(PRODUCT);
    }

    @Test
    void aPackageUsesOnlyThoseBelowIt() {
        List<String> above = new ArrayList<>();
        for (List<String> row : ORDER) {
            above.addAll(row);
            for (String name : row) {
                noClasses()
                        .that()
                        .resideInAPackage(name)
                        .should()
                        .dependOnClassesThat()
                        .resideInAnyPackage(above.stream()
                                .filter(other -> !other.equals(name))
                                .toArray(String[]::new))
                        .allowEmptyShould(true)
                        .check(PRODUCT);
            }
        }
    }

    @Test
    void librariesStayInTheirPlaces() {
        confine("jnr..", "io.rdmasock.bindings..");
        confine("com.kenai..", "io.rdmasock.bindings..");
        confine("org.objectweb..", "io.rdmasock.agent.rewrite..", "io.rdmasock.agent.build");
        confine(
                "sun..",
                "io.rdmasock.agent.socket..",
                "io.rdmasock.agent.epoll..",
                "io.rdmasock.agent.netty..",
                "io.rdmasock.agent.startup..");
    }

    @Test
    void onlyConnectionsAndLinksCallNativeCode() {
        for (String pure : List.of("config", "wire", "protocol", "metrics", "common")) {
            forbid("io.rdmasock.core." + pure, "io.rdmasock.bindings..", "..link.shm", "..link.verbs");
        }
        forbid("io.rdmasock.agent..", "io.rdmasock.core.protocol..");
    }

    @Test
    void theProtocolDoesNoIoAndReadsNoClock() {
        for (String protocol : List.of("io.rdmasock.core.wire", "io.rdmasock.core.protocol")) {
            forbid(protocol, "java.nio.channels..", "java.nio.file..", "java.time..", "java.security..");
            noClasses()
                    .that()
                    .resideInAPackage(protocol)
                    .should()
                    .dependOnClassesThat()
                    .haveNameMatching(
                            "java.lang.(System|Thread)|java.io.File.*|java.net.(Server)?Socket|.*\\.(Reactor|Clock|Log)")
                    .check(PRODUCT);
        }
    }

    @Test
    void whatTheApplicationCanSeeKnowsOnlyTheJdk() {
        classes()
                .that()
                .resideInAPackage("io.rdmasock.agent.boot")
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage("io.rdmasock.agent.boot", "java..", "org.jspecify..")
                .check(PRODUCT);
    }

    @Test
    void nothingTouchesStandardOutputOrTheApplicationsLogging() {
        forbid("io.rdmasock..", "java.util.logging..");
        noClasses()
                .that()
                .resideOutsideOfPackage("io.rdmasock.agent.cli")
                .should()
                .accessField(System.class, "out")
                .check(PRODUCT);
    }
}
