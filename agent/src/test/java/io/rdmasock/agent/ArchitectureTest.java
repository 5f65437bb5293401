package io.rdmasock.agent;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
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

    @Test
    void modulesDependDownwards() {
        forbid("io.rdmasock.bindings..", "io.rdmasock.core..", "io.rdmasock.agent..");
        forbid("io.rdmasock.core..", "io.rdmasock.agent..");
        slices().matching("io.rdmasock.(*).(*)..").should().beFreeOfCycles().check(PRODUCT);
    }

    @Test
    void librariesStayInTheirPlaces() {
        confine("jnr..", "io.rdmasock.bindings..");
        confine("com.kenai..", "io.rdmasock.bindings..");
        confine("org.objectweb..", "io.rdmasock.agent.rewrite..");
        confine("sun..", "io.rdmasock.agent.hooks..");
    }

    @Test
    void onlyConnectionsAndLinksCallNativeCode() {
        for (String pure : List.of("config", "handshake", "stream", "stats")) {
            forbid("io.rdmasock.core." + pure, "io.rdmasock.bindings..", "..link.shm", "..link.verbs");
        }
        forbid("io.rdmasock.agent..", "io.rdmasock.core.stream..");
    }

    @Test
    void theProtocolDoesNoIoAndReadsNoClock() {
        for (String protocol : List.of("io.rdmasock.core.handshake", "io.rdmasock.core.stream")) {
            forbid(protocol, "java.nio.channels..", "java.nio.file..", "java.time..", "java.security..");
            noClasses()
                    .that()
                    .resideInAPackage(protocol)
                    .should()
                    .dependOnClassesThat()
                    .haveNameMatching(
                            "java.lang.(System|Thread)|java.io.File.*|java.net.(Server)?Socket|.*\\.(Reactor|Log)")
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
