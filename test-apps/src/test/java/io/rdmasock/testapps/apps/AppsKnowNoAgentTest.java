package io.rdmasock.testapps.apps;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;

class AppsKnowNoAgentTest {
    @Test
    void theProgramsUnderTestKnowOnlyTheJdkAndLibraries() {
        noClasses()
                .that()
                .resideInAPackage("io.rdmasock.testapps.apps..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("io\\.rdmasock\\.(?!testapps\\.apps\\.).*|sun\\..*")
                .check(new ClassFileImporter()
                        .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
                        .importPackages("io.rdmasock.testapps"));
    }
}
